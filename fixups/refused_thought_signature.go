package fixups

var refusedThoughtSignature = &Rule{
	Name:    "refused-thought-signature",
	Summary: "Removes Gemini thought signatures that are well formed but not Gemini's.",
	Doc: "They come from another model, or from AI Studio when sent to Vertex. All that the refused request held go, " +
		"and `missing-thought-signature` fills the gaps. Calls, results and later signatures stay.",
	Cures:      badThoughtSignatureErrors,
	Reach:      Targeted,
	LastResort: true,
	run: func(p *Pass) {
		p.removeThoughtSignatures("a thought signature that the provider refuses was removed", func(t *turn, _ value) bool {
			return p.refused(t.Seq)
		})
	},
}
