package providertest

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// A 2024 model took JPEG bytes labelled image/png. Today's are reported to refuse them.
var acceptedOnlyByOldModels = []string{"9b987071f6", "b09ef6333f"}

func TestCheckAcceptsWhatProvidersAccepted(t *testing.T) {
	for _, r := range Accepted(t) {
		refusal := Check(r.URL, []byte(r.Body))
		if excepted := slices.Contains(acceptedOnlyByOldModels, r.ID); excepted != (refusal != nil) {
			t.Errorf("%s to %s: refusal %+v, listed as an exception: %v", r.ID, r.URL, refusal, excepted)
		}
	}
}

func TestGeneratedConversationsAreSound(t *testing.T) {
	for _, site := range Sites {
		Property(t, site.Name, 10, func(t *rapid.T) {
			body := Generate(t, site).Bytes()
			if refusal := Check(site.URL, body); refusal != nil {
				t.Fatalf("%s\n%s", refusal.Message, body)
			}
			if rows := MustRead(site.URL, body).Violations(); rows != nil {
				t.Fatalf("%q\n%s", rows, body)
			}
		})
	}
}

func TestEveryDamageIsRefusedSomewhere(t *testing.T) {
	for _, damage := range slices.Concat(Breaks, Faults) {
		refused := false
		for try := 0; try < 20*len(Sites) && !refused; try++ {
			site := Sites[try%len(Sites)]
			refused = rapid.Custom(func(t *rapid.T) bool {
				c := Generate(t, site)
				return damage.Apply(c) && Check(site.URL, c.Bytes()) != nil
			}).Example(try)
		}
		if !refused {
			t.Errorf("no site refuses %q", damage.Name)
		}
	}
}
