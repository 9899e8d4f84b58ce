package fixups_test

import (
	"slices"
	"testing"

	"github.com/llm-hygiene/llm-hygiene/fixups"
)

func TestWhichRulesAnErrorBlames(t *testing.T) {
	const sent = `{"seed":1,"messages":[]}`
	for body, want := range map[string][]string{
		`{"error":{"message":"string too long. Expected a string with maximum length 40"}}`:                 {"tool-id"},
		`{"error":{"message":"Invalid 'user': string too long. Expected a string with maximum length 40"}}`: nil,
		`empty array. Expected an array with minimum length 1`:                                              {"empty-content"},
		`Invalid 'tools': empty array. Expected an array with minimum length 1`:                             nil,
		`tools.0.custom.name: String should match pattern '^[a-zA-Z0-9_-]+$'`:                               nil,
		`metadata: Input should be a valid dictionary`:                                                      nil,
		`property is not defined`: {"gemini-schema"},
		`* generation_config.response_schema.required[0]: property is not defined`:     nil,
		`property 'reasoning_content' is unsupported`:                                  {"unknown-field"},
		`property 'seed' is unsupported`:                                               nil,
		`{"error":{"metadata":{"raw":"{\"message\":\"Instructions are required\"}"}}}`: {"missing-instructions"},
		`{"error":{"message":"no","failed_generation":"Instructions are required"}}`:   nil,
	} {
		rejection := fixups.ReadRejection(400, body, sent)
		var got []string
		for _, rule := range fixups.All() {
			if _, blamed := rejection.Blames(rule, fixups.Evidence{}); blamed {
				got = append(got, rule.Name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s blames %v, want %v", body, got, want)
		}
	}
}
