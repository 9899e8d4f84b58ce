package replay

import (
	"encoding/json"
	"io"
)

// JSONReport writes one JSON object, a record to a line, as the results come.
type JSONReport struct {
	out     io.Writer
	started bool
}

// NewJSONReport writes nothing yet.
func NewJSONReport(out io.Writer) *JSONReport { return &JSONReport{out: out} }

// Add writes a result.
func (j *JSONReport) Add(r *Result) error {
	record := struct {
		*Result
		Diff []string `json:"diff,omitempty"`
	}{Result: r}
	for _, row := range r.Diff {
		record.Diff = append(record.Diff, row.String())
	}
	before := ",\n"
	if !j.started {
		before, j.started = "{\"records\":[\n", true
	}
	return j.write(before, record, "")
}

// Finish closes the object.
func (j *JSONReport) Finish(s Summary) error {
	before := "\n],\"summary\":"
	if !j.started {
		before = `{"records":[],"summary":`
	}
	return j.write(before, s, "}\n")
}

func (j *JSONReport) write(before string, value any, after string) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = io.WriteString(j.out, before+string(text)+after)
	}
	return err
}
