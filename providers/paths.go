package providers

import (
	"slices"
	"strings"
)

// resources are the first segments of API paths below a root. Anything else on
// a provider's host (uploads, sockets, logins) is not ours to move.
var resources = []string{
	"agents", "audio", "batches", "cachedContents", "chat", "completions", "conversations", "embeddings", "files",
	"fim", "images", "interactions", "messages", "models", "moderations", "ocr", "projects", "publishers",
	"realtime", "responses", "tunedModels", "vector_stores",
}

// MendPath adds a missing version segment to an escaped path, or removes a
// doubled one: SDKs disagree about whether the base URL holds it. A path that
// the provider serves comes back as it is.
func (p *Provider) MendPath(escapedPath, rawQuery string) string {
	if root, rest, ok := p.servedRoot(escapedPath); ok {
		version, below := cutSegment(rest)
		if !isVersion(version) {
			return escapedPath
		}
		// The later version is the SDK's own, which its body is written for.
		if own := withoutVersion(root) + "/" + version; slices.Contains(p.Roots, own) {
			return own + below
		}
		return root + below
	}
	// Azure's dated API has its version in the query.
	if strings.Contains(rawQuery, "api-version=") {
		return escapedPath
	}
	for _, root := range p.Roots {
		if rest, ok := cutRoot(escapedPath, withoutVersion(root)); ok && withoutVersion(root) != "" && isResource(rest) {
			return root + rest
		}
	}
	rest := escapedPath
	if version, below := cutSegment(rest); isVersion(version) && len(p.Roots) > 0 && withoutVersion(p.Roots[0]) != "" {
		rest = below
	}
	// Azure's Foundry models live at /models, outside any root.
	if len(p.Roots) == 0 || !isResource(rest) || strings.HasPrefix(rest, "/models/chat/") {
		return escapedPath
	}
	for _, root := range p.Roots {
		if strings.HasPrefix(rest, "/messages") && strings.Contains(root, "/anthropic") {
			return root + rest
		}
	}
	return p.Roots[0] + rest
}

// PathBelow puts an escaped path below an upstream's own, with the version just once.
func (p *Provider) PathBelow(base, path, rawQuery string) string {
	if base = strings.TrimRight(base, "/"); base == "" {
		return p.MendPath(path, rawQuery)
	}
	if isBelow(path, base) {
		path = path[len(base):]
	}
	baseIsVersioned := withoutVersion(base) != base
	for _, root := range p.Roots {
		// The base is the provider's own, so the provider knows the whole path.
		if isBelow(root, base) || root != "" && !baseIsVersioned && isBelow(base, root) {
			return p.MendPath(base+path, rawQuery)
		}
	}
	if !baseIsVersioned {
		return base + p.MendPath(path, rawQuery)
	}
	for first, rest := cutSegment(path); isVersion(first); first, rest = cutSegment(path) {
		path = rest
	}
	return base + path
}

// isBelow reports whether path is parent or lies under it.
func isBelow(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '/')
}

// servedRoot finds the root that a path lies under. The empty root takes only
// resources, so that it does not swallow /anthropic/messages.
func (p *Provider) servedRoot(path string) (root, rest string, ok bool) {
	for _, root := range p.Roots {
		if rest, ok := cutRoot(path, root); ok && (root != "" || isResource(rest)) {
			return root, rest, true
		}
	}
	return "", "", false
}

func cutRoot(path, root string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, root)
	return rest, ok && strings.HasPrefix(rest, "/")
}

// cutSegment splits "/a/b" into "a" and "/b".
func cutSegment(path string) (segment, rest string) {
	path = strings.TrimPrefix(path, "/")
	if slash := strings.IndexByte(path, '/'); slash >= 0 {
		return path[:slash], path[slash:]
	}
	return path, ""
}

func isResource(path string) bool {
	segment, rest := cutSegment(path)
	return slices.Contains(resources, segment) || segment == "openai" && strings.HasPrefix(rest, "/chat/")
}

func isVersion(segment string) bool {
	return len(segment) >= 2 && segment[0] == 'v' && '0' <= segment[1] && segment[1] <= '9' && !strings.ContainsAny(segment, ":%.-_")
}

func withoutVersion(root string) string {
	if slash := strings.LastIndexByte(root, '/'); slash >= 0 && isVersion(root[slash+1:]) {
		return root[:slash]
	}
	return root
}
