package providertest

import "testing"

func TestCheckAcceptsWhatProvidersAccepted(t *testing.T) {
	for _, r := range Accepted(t) {
		if refusal := Check(r.URL, []byte(r.Body)); refusal != nil {
			t.Errorf("%s %s %s %s: %.150s", r.ID, r.Source, MustRead(r.URL, []byte(r.Body)).Model, refusal.Fault, refusal.Message)
		}
	}
}
