package fixups_test

import (
	"bytes"
	"encoding/base64"
	"flag"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/llm-hygiene/llm-hygiene/fixups"
	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

var update = flag.Bool("update", false, "rewrite the findings and results in testdata")

// Each rule has testdata/NAME.txtar, with these files:
//
//	url         where the request goes
//	error       if there, what the provider answers to the first send
//	request     a body that needs the rule
//	look-alike  a valid body that resembles it, and must not change even after the error
//	findings    written by -update
//	result      written by -update
//
// {{photo}} stands for the base64 of a large picture.
func TestGoldens(t *testing.T) {
	repairer, err := repair.New(repair.Options{})
	if err != nil {
		t.Fatal(err)
	}
	photo := noisyPNG(t)
	for _, rule := range fixups.All() {
		t.Run(rule.Name, func(t *testing.T) {
			path := filepath.Join("testdata", rule.Name+".txtar")
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			send := func(name string) repair.Result {
				upstream, err := url.Parse(strings.TrimSpace(string(file(archive, "url"))))
				if err != nil {
					t.Fatal(err)
				}
				target, _ := providers.ForURL(upstream)
				request := repair.Request{Target: target, Body: bytes.ReplaceAll(file(archive, name), []byte("{{photo}}"), photo)}
				result, err := repairer.Repair(request)
				if err != nil || result.Skipped != "" {
					t.Fatalf("%s: %v %v", name, err, result.Cause)
				}
				if refusal := file(archive, "error"); refusal != nil {
					result, _ = repairer.Retry(request, result, 400, refusal)
				}
				return result
			}

			if result := send("look-alike"); result.Changed {
				t.Errorf("the look-alike was changed by %v:\n%s", result.Counts(), result.Body)
			}
			result := send("request")
			if !slices.ContainsFunc(result.Findings, func(f repair.Finding) bool { return f.Rule == rule.Name }) {
				t.Errorf("the rule did not fire; %v did", result.Counts())
			}
			var findings []byte
			for _, f := range result.Findings {
				findings = fmt.Appendf(findings, "%s: %s: %s\n", f.Rule, f.Path, f.Message)
			}
			for _, got := range []txtar.File{{Name: "findings", Data: findings}, {Name: "result", Data: foldImages(result.Body)}} {
				if *update {
					archive.Files = append(slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == got.Name }), got)
				} else if want := file(archive, got.Name); !bytes.Equal(got.Data, want) {
					t.Errorf("%s:\n%s\nwant:\n%s", got.Name, got.Data, want)
				}
			}
			if *update {
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func noisyPNG(t *testing.T) []byte {
	picture := image.NewGray(image.Rect(0, 0, 600, 600))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		t.Fatal(err)
	}
	return base64.StdEncoding.AppendEncode(nil, encoded.Bytes())
}

var longBase64 = regexp.MustCompile(`[A-Za-z0-9+/]{40,}=*`)

// foldImages describes each picture, as its bytes depend on the Go release.
func foldImages(body []byte) []byte {
	return longBase64.ReplaceAllFunc(body, func(encoded []byte) []byte {
		header, err := images.Inspect(string(encoded))
		if err != nil {
			return encoded
		}
		return fmt.Appendf(nil, "<%s %dx%d>", header.Format.MediaType(), header.Width, header.Height)
	})
}

func file(archive *txtar.Archive, name string) []byte {
	for _, f := range archive.Files {
		if f.Name == name {
			return f.Data
		}
	}
	return nil
}

func TestEachRuleIsDocumentedAndKnowsItsOwnErrors(t *testing.T) {
	kebab := regexp.MustCompile(`^[a-z]+(-[a-z]+)+$`)
	for _, rule := range fixups.All() {
		if !kebab.MatchString(rule.Name) || rule.Summary == "" || rule.Doc == "" || len(rule.Cures) == 0 {
			t.Errorf("%q needs a kebab-case name, a summary, a doc and an error", rule.Name)
		}
		for i, text := range rule.ErrorTexts() {
			// A copy without learn, as the texts have placeholders where it would read.
			plain := &fixups.Rule{Cures: rule.Cures[i : i+1]}
			if _, blamed := fixups.ReadRejection(400, text, "").Blames(plain, fixups.Evidence{}); !blamed {
				t.Errorf("%s does not recognise %q", rule.Name, text)
			}
		}
	}
}
