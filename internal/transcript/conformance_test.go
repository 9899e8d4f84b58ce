package transcript

import (
	"strings"
	"testing"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// One conversation in each dialect: the user speaks, the model calls "count"
// twice, and only the first call is answered, with text and an image.
var samples = map[providers.Dialect]string{
	providers.Chat: `{"tools":[{"type":"function","function":{"name":"count","parameters":{}}}],"messages":[{"role":"user","content":"hi"},
		{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"count","arguments":"{}"}},{"id":"b","function":{"name":"count","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":[{"type":"text","text":"seven"},{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]}]}`,
	providers.Responses: `{"tools":[{"type":"function","name":"count","parameters":{}}],"input":[{"role":"user","content":"hi"},
		{"type":"function_call","call_id":"a","name":"count","arguments":"{}"},{"type":"function_call","call_id":"b","name":"count","arguments":"{}"},
		{"type":"function_call_output","call_id":"a","output":[{"type":"input_text","text":"seven"},{"type":"input_image","image_url":"data:image/png;base64,AAAA"}]}]}`,
	providers.Anthropic: `{"tools":[{"name":"count","input_schema":{}}],"messages":[{"role":"user","content":"hi"},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"count","input":{}},{"type":"tool_use","id":"b","name":"count","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"seven"},
			{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}}]}]}]}`,
	providers.Gemini: `{"tools":{"function_declarations":[{"name":"count","parameters":{}}]},"contents":[{"parts":{"text":"hi"}},
		{"role":"model","parts":[{"function_call":{"id":"a","name":"count"}},{"functionCall":{"id":"b","name":"count","args":{}}}]},
		{"role":"user","parts":[{"functionResponse":{"id":"a","name":"count","response":{"n":"seven"},"parts":[{"inline_data":{"mime_type":"image/png","data":"AAAA"}}]}}]}]}`,
	providers.Converse: `{"toolConfig":{"tools":[{"toolSpec":{"name":"count","inputSchema":{"json":{}}}}]},"messages":[{"role":"user","content":[{"text":"hi"}]},
		{"role":"assistant","content":[{"toolUse":{"toolUseId":"a","name":"count","input":{}}},{"toolUse":{"toolUseId":"b","name":"count","input":{}}}]},
		{"role":"user","content":[{"toolResult":{"toolUseId":"a","content":[{"text":"seven"},{"image":{"format":"png","source":{"bytes":"AAAA"}}}]}}]}]}`,
}

type opened struct {
	*Transcript
	tree *jsontree.Tree
}

// open leaves the dialect to be guessed, so that the guess is under contract too.
func open(t *testing.T, body string) opened {
	t.Helper()
	tree, err := jsontree.Parse(body, 100)
	if err != nil {
		t.Fatal(err)
	}
	requests := Locate(nil, tree.Root(), providers.Target{Provider: providers.Other})
	if len(requests) != 1 {
		t.Fatalf("found %d requests in %s", len(requests), body)
	}
	transcript, err := Read(requests[0])
	if err != nil {
		t.Fatal(err)
	}
	return opened{transcript, tree}
}

func (o opened) reopen(t *testing.T) opened {
	t.Helper()
	o.Commit()
	return open(t, string(o.tree.AppendTo(nil)))
}

func (o opened) all(kind Kind) (blocks []*Block) {
	for _, block := range o.Blocks(kind) {
		blocks = append(blocks, block)
	}
	return blocks
}

func (o opened) texts() string {
	var texts []string
	for _, text := range o.all(Text) {
		texts = append(texts, text.Payload.Str())
	}
	return strings.Join(texts, "|")
}

var contract = map[string]func(*testing.T, opened){
	"reads without editing": func(t *testing.T, o opened) {
		calls, tools := o.all(Call), o.Tools()
		if len(calls) != 2 || calls[0].Partner != o.all(Result)[0] || calls[1].Partner != nil || o.Name(calls[1]) != "count" {
			t.Errorf("calls: %+v", calls)
		}
		if len(tools) != 1 || tools[0].Name != "count" || !tools[0].Schema().IsObject() {
			t.Errorf("tools: %+v", tools)
		}
		if o.Commit(); o.texts() != "hi" || o.tree.Edited() {
			t.Errorf("texts %q, edited %v", o.texts(), o.tree.Edited())
		}
	},
	"renames a pair": func(t *testing.T, o opened) {
		o.SetID(o.all(Call)[0], "z")
		o.SetID(o.all(Result)[0], "z")
		if call := o.reopen(t).all(Call)[0]; call.ID != "z" || call.Partner == nil {
			t.Errorf("got %+v", call)
		}
	},
	"answers a call": func(t *testing.T, o opened) {
		result := o.Fail(o.all(Call)[1], "unknown")
		if last := o.Turns[len(o.Turns)-1]; o.ResultsAreTurns() {
			o.InsertTurns(len(o.Turns), o.OwnTurn(Tool, result))
		} else {
			last.SetBlocks(append(last.Blocks, result))
		}
		if after := o.reopen(t); after.SentUnpaired() || !strings.Contains(after.all(Result)[1].Payload.Raw(), "unknown") {
			t.Errorf("got %s", after.Root.Raw())
		}
	},
	"turns a result into text": func(t *testing.T, o opened) {
		last := len(o.Turns) - 1
		o.SetTurns(append(o.Turns[:last], o.NewTurn(User, o.AsText(o.all(Result)[0], "label")...)))
		after := o.reopen(t)
		if !strings.HasPrefix(after.texts(), "hi|label\n") || !strings.Contains(after.texts(), "seven") || len(after.all(Picture)) != 1 || after.Sent(Result) {
			t.Errorf("got %s", after.Root.Raw())
		}
	},
	"moves a bare text out of a turn that stays": func(t *testing.T, o opened) {
		first := o.Turns[0]
		o.InsertTurns(1, o.NewTurn(Assistant, first.Blocks...))
		first.SetBlocks([]*Block{o.NewText("new")})
		if after := o.reopen(t); after.texts() != "new|hi" || after.Turns[1].Role != Assistant {
			t.Errorf("got %s", after.Root.Raw())
		}
	},
	"replaces an image's data": func(t *testing.T, o opened) {
		o.SetImage(o.Images()[0], "image/jpeg", "BBBB", true)
		if image := o.reopen(t).Images()[0]; image.MediaType != "image/jpeg" || image.Base64 != "BBBB" {
			t.Errorf("got %+v", image)
		}
	},
	"replaces an image by a note": func(t *testing.T, o opened) {
		o.ReplaceImage(o.Images()[0], "gone")
		after := o.reopen(t)
		if output := after.all(Result)[0].Payload.Raw(); len(after.Images()) != 0 || !strings.Contains(output, "gone") || !strings.Contains(output, "seven") {
			t.Errorf("got %s", after.Root.Raw())
		}
	},
}

func TestEveryDialectKeepsTheContract(t *testing.T) {
	for dialect := providers.Chat; int(dialect) < len(dialects); dialect++ {
		for name, clause := range contract {
			t.Run(dialect.String()+"/"+name, func(t *testing.T) {
				o := open(t, samples[dialect])
				if o.Dialect != dialect {
					t.Fatalf("taken for %s", o.Dialect)
				}
				clause(t, o)
			})
		}
	}
}
