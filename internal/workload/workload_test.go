package workload

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/llm-hygiene/llm-hygiene/repair"
)

func TestRequestsAreWhatTheirSpecSays(t *testing.T) {
	repairer, err := repair.New(repair.Options{Strict: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, dialect := range Dialects {
		var specs []Spec
		for _, damage := range Damages {
			specs = append(specs, Spec{dialect, 2 * KB, Agent, damage, 0}, Spec{dialect, 100 * KB, Agent, damage, 0})
		}
		for _, shape := range Variations {
			specs = append(specs, Spec{dialect, 200 * KB, shape, Clean, 0})
		}
		for _, spec := range specs {
			t.Run(spec.String(), func(t *testing.T) {
				request := Generate(spec)
				if !json.Valid(request.Body) || !bytes.Equal(request.Body, Generate(spec).Body) {
					t.Fatal("the body is invalid, or differs from one time to the next")
				}
				if off := len(request.Body) - int(spec.Size); max(off, -off) > int(spec.Size)/50+400 {
					t.Errorf("the body has %d bytes", len(request.Body))
				}
				result, err := repairer.Repair(repair.Request{Target: request.Target(), Body: request.Body})
				if err != nil || result.Skipped != "" || result.Dialect != dialect {
					t.Fatalf("read as %v, skipped %q, error %v", result.Dialect, result.Skipped, err)
				}
				counts := map[string]int{}
				for _, c := range result.Counts() {
					counts[c.Rule] = c.Count
				}
				switch spec.Damage {
				case Clean:
					if len(counts) > 0 {
						t.Errorf("findings: %v", counts)
					}
				case ForeignIDs:
					if counts["tool-id"] < request.Calls || len(counts) != 1 {
						t.Errorf("findings for %d calls: %v", request.Calls, counts)
					}
				case Unpaired:
					if counts["missing-tool-result"] != (request.Calls+7)/8 || counts["orphan-tool-result"] != (request.Calls+3)/8 {
						t.Errorf("findings for %d calls: %v", request.Calls, counts)
					}
				}
			})
		}
	}
}

func TestSortedKeysPutContentBeforeType(t *testing.T) {
	got := encode(typed("text", member{"content", list{object{{"b", 1}, {"a", "<\n"}}}}), true)
	if want := `{"content":[{"a":"<\n","b":1}],"type":"text"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
