package providertest

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

// Recording is a real request and the verdict on it.
type Recording struct {
	ID      string  `json:"id"`
	Source  string  `json:"source"`
	URL     string  `json:"url"`
	Dialect Dialect `json:"dialect"`
	Status  int     `json:"status"`
	Body    string  `json:"body"`
	Error   string  `json:"error"`
}

// Refusal returns the recorded error in its provider's envelope.
func (r Recording) Refusal() *Refusal {
	if json.Valid([]byte(r.Error)) {
		return &Refusal{Fault: "recorded", Status: r.Status, Message: r.Error, Body: []byte(r.Error)}
	}
	request, _ := Read(r.URL, []byte(r.Body))
	return request.Refuse("recorded", r.Status, r.Error)
}

// Curable reports whether the recorded error is about the transcript, in a way
// that can be mended without removing what the user attached last.
func (r Recording) Curable() bool { return slices.Contains(curable, r.ID) }

var curable = []string{
	"80ff56d2ad",               // a system message among Claude's
	"c015b5bdab",               // prefill
	"faac1b5239",               // content: [] beside calls
	"30edc54b17",               // a message between call and result
	"e1908dda53",               // the same in Responses
	"853136f253",               // the developer role on o1-mini
	"87b6dff026",               // the system role on o1-mini
	"18e9ac6791", "ed41dd2f7b", // reasoning before a message without its id
	"24ed35d932", "6113cbda32", "bc75067bc2", // an assistant item without content
	"044a1fa7ec", "099c8b7677", // a GIF, which can be converted
}

// Accepted returns the recordings that providers accepted. It skips the test if
// there is no corpus in ../shared beside the repository.
func Accepted(t testing.TB) []Recording { return corpus(t, accepted) }

// Rejected returns the recordings that providers refused, and skips as Accepted does.
func Rejected(t testing.TB) []Recording { return corpus(t, rejected) }

var accepted, rejected = corpusFile("accepted.jsonl.gz"), corpusFile("rejected.jsonl.gz")

func corpus(t testing.TB, load func() ([]Recording, error)) []Recording {
	t.Helper()
	recordings, err := load()
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("there is no corpus of recordings beside the repository")
	} else if err != nil {
		t.Fatal(err)
	}
	return recordings
}

func corpusFile(name string) func() ([]Recording, error) {
	return sync.OnceValues(func() ([]Recording, error) {
		file, err := os.Open(filepath.Join(moduleRoot(), "..", "shared", "corpus", name))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		lines, err := gzip.NewReader(file)
		if err != nil {
			return nil, err
		}
		return readLines[Recording](lines)
	})
}

func readLines[T any](lines io.Reader) ([]T, error) {
	var all []T
	for decoder := json.NewDecoder(lines); decoder.More(); {
		var one T
		if err := decoder.Decode(&one); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

// moduleRoot climbs from the directory of the package under test.
func moduleRoot() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}
