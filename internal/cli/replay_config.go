package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"

	llmhygiene "github.com/llm-hygiene/llm-hygiene"
	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/replay"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

func (f *replayFlags) policy() (replay.Policy, error) {
	if f.config == "" {
		return replay.NewPolicy(nil, f.all)
	}
	handlers, err := configuredHandlers(f.config)
	switch {
	case err != nil:
		return replay.Policy{}, fmt.Errorf("--config %s: %w", f.config, err)
	case f.handler < 0 || f.handler > len(handlers):
		return replay.Policy{}, fmt.Errorf("--handler must be from 1 to %d for %s", len(handlers), f.config)
	case f.handler > 0:
		handlers = handlers[f.handler-1 : f.handler]
	}
	return replay.NewPolicy(handlers, f.all)
}

// configuredHandlers reads a configuration and starts nothing of it.
func configuredHandlers(path string) (handlers []replay.Handler, err error) {
	config, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if config = bytes.TrimPrefix(config, []byte("\ufeff")); filepath.Ext(path) != ".json" && !json.Valid(config) {
		if config, _, err = caddyconfig.GetAdapter("caddyfile").Adapt(config, map[string]any{"filename": path}); err != nil {
			return nil, err
		}
	}
	tree, err := jsontree.Parse(string(config), repair.DefaultMaxDepth)
	if err != nil {
		return nil, err
	}
	defer tree.Release()
	// Handlers can stand in subroutes, named routes and other modules' settings.
	tree.Root().Walk(func(value jsontree.Value) {
		if value.Get("handler").Str() != "llm_hygiene" {
			return
		}
		var handler llmhygiene.Handler
		value.Delete("handler")
		err = cmp.Or(err, caddy.StrictUnmarshalJSON([]byte(value.Raw()), &handler))
		if upstream, err := url.Parse(handler.Upstream); handler.Upstream != "" && err == nil {
			handler.Provider = cmp.Or(handler.Provider, providers.ByHost(upstream.Host).Name)
		}
		handlers = append(handlers, replay.Handler{Provider: handler.Provider, Settings: replay.Settings{
			Repair: handler.RepairOptions(), MaxBodyBytes: handler.MaxBodySize, NoRetry: handler.Retry != nil && !*handler.Retry,
		}})
	})
	if len(handlers) == 0 {
		return nil, errors.New("it has no llm_hygiene or llm_proxy")
	}
	return handlers, err
}
