// Package workload generates the requests of a coding agent, for benchmarks.
// The same Spec always gives the same bytes.
package workload

import (
	"fmt"
	"math/rand/v2"

	"github.com/llm-hygiene/llm-hygiene/providers"
)

// Shape is what a request mostly consists of.
type Shape string

// The shapes.
const (
	// Agent is a tool loop whose outputs are prose, listings and code.
	Agent Shape = "agent"
	// SortedKeys is Agent with large content before the keys that name its type.
	SortedKeys Shape = "sorted-keys"
	// SourceCode has tool outputs full of escapes.
	SourceCode Shape = "source-code"
	// NestedJSON has JSON inside the tool output strings.
	NestedJSON Shape = "nested-json"
	// NonASCII has text in several scripts, as UTF-8.
	NonASCII Shape = "non-ascii"
	// TinyMessages has a few words in each message.
	TinyMessages Shape = "tiny-messages"
	// ManyTools declares 100 tools.
	ManyTools Shape = "100-tools"
	// Images has up to 20 images, which every provider takes as they are.
	Images Shape = "images"
)

// Damage is what is wrong with a request.
type Damage string

// The kinds of damage.
const (
	Clean Damage = "clean"
	// ForeignIDs gives every call an id that the provider refuses.
	ForeignIDs Damage = "foreign-ids"
	// Unpaired leaves one call in eight without a result, and one result in eight without a call.
	Unpaired Damage = "unpaired"
)

// The values to range over.
var (
	Dialects   = []providers.Dialect{providers.Chat, providers.Responses, providers.Anthropic, providers.Gemini, providers.Converse}
	Sizes      = []Size{2 * KB, 100 * KB, MB, 10 * MB}
	Variations = []Shape{SortedKeys, SourceCode, NestedJSON, NonASCII, TinyMessages, ManyTools, Images}
	Damages    = []Damage{Clean, ForeignIDs, Unpaired}
)

// Size is a number of bytes.
type Size int

// The units are decimal.
const (
	KB Size = 1000
	MB Size = 1000 * KB
)

func (s Size) String() string {
	if s >= MB {
		return fmt.Sprintf("%dMB", s/MB)
	}
	return fmt.Sprintf("%dKB", s/KB)
}

// Spec describes a request.
type Spec struct {
	Dialect providers.Dialect
	// Size is met within a few percent, if it has room for the tools and two calls.
	Size   Size
	Shape  Shape
	Damage Damage
	// Seed varies the text.
	Seed uint64
}

func (s Spec) String() string {
	return fmt.Sprintf("%s/%s/%s/%s", s.Damage, s.Shape, s.Size, s.Dialect)
}

// Request is a body and where it goes.
type Request struct {
	// Provider is also the name of the route.
	Provider, Path string
	Body           []byte
	// Calls counts the tool calls that were made, before any damage.
	Calls int
}

// Target is what package repair needs to know of the destination.
func (r Request) Target() providers.Target {
	provider, _ := providers.ByName(r.Provider)
	endpoint, _ := providers.EndpointAt(r.Path)
	return providers.Target{Provider: provider, Endpoint: endpoint}
}

// step is one round of the tool loop. A part that is empty is left out.
type step struct {
	thought, signature, remark string
	id, tool                   string
	arguments                  object
	hasCall, hasResult         bool
	output                     string
	// answer ends the model's work, and prompt and image begin the next task.
	answer, prompt, image string
}

type tool struct {
	name, description string
	schema            object
}

// Generate builds the request. It goes to a provider with many rules for its dialect.
func Generate(spec Spec) Request {
	g := generator{spec, prose{rand.New(rand.NewPCG(spec.Seed, 1))}} //nolint:gosec // the text must be repeatable
	d, sorted := dialectFor(spec), spec.Shape == SortedKeys
	system, tools := g.text(min(int(spec.Size)/25, 8000)), g.tools()
	turns := list{d.user(g.text(60), "")}
	size := len(encode(d.request(system, tools, turns), sorted))
	calls := 0
	for ; calls < 2 || size < int(spec.Size)-int(spec.Size)/200-200; calls++ {
		for _, turn := range d.step(g.step(calls, int(spec.Size)-size)) {
			encoded := encode(turn, sorted)
			turns, size = append(turns, encoded), size+len(encoded)+1
		}
	}
	return Request{d.provider, d.path, encode(d.request(system, tools, turns), sorted), calls}
}

type generator struct {
	Spec
	prose
}

var toolNames = []string{"read_file", "run_command", "search_code", "edit_file", "list_files", "fetch_page", "write_file", "run_tests"}

func (g generator) toolCount() int {
	if g.Shape == ManyTools {
		return 100
	}
	return min(1+int(g.Size/(10*KB)), len(toolNames))
}

func (g generator) tools() []tool {
	tools := make([]tool, g.toolCount())
	for i := range tools {
		properties := object{{"path", object{{"type", "string"}}}, {"limit", object{{"type", "integer"}}}}
		for n := range min(len(tools)-1, 6) {
			property := object{{"type", "string"}, {"description", g.text(70)}}
			switch n % 3 {
			case 1:
				property = append(property, member{"enum", list{"auto", "always", "never"}})
			case 2:
				property = object{{"type", "array"}, {"items", property}}
			}
			properties = append(properties, member{fmt.Sprint(g.word(), "_", n), property})
		}
		tools[i] = tool{toolNames[i%len(toolNames)], g.text(min(30*len(tools), 400)), object{{"type", "object"}, {"properties", properties}, {"required", list{"path"}}}}
		if i >= len(toolNames) {
			tools[i].name += fmt.Sprint("_", i)
		}
	}
	return tools
}

// step makes round n, in about room bytes at most.
func (g generator) step(n, room int) step {
	s := step{
		id:        g.letters(24),
		tool:      toolNames[g.IntN(min(g.toolCount(), len(toolNames)))],
		arguments: object{{"path", g.path()}, {"limit", g.IntN(500)}},
		hasCall:   g.Damage != Unpaired || n%8 != 4,
		hasResult: g.Damage != Unpaired || n%8 != 0,
	}
	if g.Damage == ForeignIDs {
		s.id = "call_" + s.id + "|fc_" + g.letters(32)
	}
	if g.Shape == TinyMessages {
		s.output, s.answer, s.prompt = g.text(8), g.text(16), g.text(16)
		return s
	}
	// Most outputs are a screenful, and one in eight is a whole file.
	length := 200 + g.IntN(3000)
	if g.IntN(8) == 0 {
		length = 5000 + g.IntN(20_000)
	}
	s.output = g.output(min(length, max(room/2-400, 20)))
	if room < 3000 {
		return s
	}
	s.remark = g.say(40 + g.IntN(200))
	if n%3 == 0 {
		s.thought, s.signature = g.say(100+g.IntN(500)), g.letters(400)
	}
	if n%6 == 5 || g.Shape == Images && n < 20 {
		s.answer, s.prompt = g.say(100+g.IntN(500)), g.say(40+g.IntN(200))
	}
	if g.Shape == Images && n < 20 {
		s.image = g.image(min(int(g.Size)/25, room/3))
	}
	return s
}

func (g generator) say(length int) string {
	if g.Shape == NonASCII {
		return g.foreign(length)
	}
	return g.text(length)
}

func (g generator) output(length int) string {
	switch g.Shape {
	case SourceCode:
		return g.code(length)
	case NestedJSON:
		return g.records(length)
	case NonASCII:
		return g.foreign(length)
	}
	return []func(int) string{g.text, g.listing, g.code}[g.IntN(3)](length)
}
