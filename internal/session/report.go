package session

// Format is the kind of session that a file holds.
type Format string

const (
	// Pi is the format of pi and OpenClaw: a header, then entries chained by id and parentId.
	Pi Format = "pi"
	// ClaudeCode has no header and chains its entries by uuid and parentUuid.
	ClaudeCode Format = "claude-code"
	// Plain is any other JSON Lines, Codex included. It has no chain.
	Plain Format = "jsonl"
)

// Status is what became of a file.
type Status string

const (
	// Healthy files need nothing and are not written.
	Healthy Status = "healthy"
	// Repaired files were backed up and replaced.
	Repaired Status = "repaired"
	// Damaged files need a repair that a dry run did not make.
	Damaged Status = "damaged"
	// Skipped paths are backups, or directories that hold no session.
	Skipped Status = "skipped"
	// Failed files could not be read or repaired.
	Failed Status = "failed"
)

// Report says what was found in one file and what was done about it. Line
// numbers are those of the original. It quotes ids, never content.
type Report struct {
	Path   string `json:"path"`
	Status Status `json:"status"`
	// Reason explains Skipped and Failed.
	Reason string `json:"reason,omitempty"`
	Format Format `json:"format,omitempty"`
	// Records counts the records that the file holds once it is mended.
	Records      int         `json:"records"`
	Dropped      []Dropped   `json:"dropped,omitempty"`
	Recovered    []Recovered `json:"recovered,omitempty"`
	Relinked     []Relinked  `json:"relinked,omitempty"`
	NewlineAdded bool        `json:"newline_added,omitempty"`
	Backup       string      `json:"backup,omitempty"`
}

// Dropped is a line that goes, whole or in part.
type Dropped struct {
	Line   int    `json:"line"`
	Bytes  int    `json:"bytes"`
	Reason string `json:"reason"`
}

// Recovered is an invalid line that held whole records.
type Recovered struct {
	Line    int `json:"line"`
	Records int `json:"records"`
}

// Relinked is a field that named a lost entry and now names another.
type Relinked struct {
	Line  int    `json:"line"`
	Field string `json:"field"`
	From  string `json:"from"`
	// To is nil when the field became null.
	To    *string `json:"to"`
	Basis Basis   `json:"basis"`
}

// Basis is how the new target of a link was chosen.
type Basis string

const (
	// LostParent is the lost entry's own parent, as its fragment shows it.
	LostParent Basis = "lost-entry-parent"
	// PreviousEntry is the entry before the loss, for want of a legible parent.
	PreviousEntry Basis = "previous-entry"
	// NoPreviousEntry makes a root of an entry that has nothing to hang from.
	NoPreviousEntry Basis = "no-previous-entry"
	// NextEntry is the first entry after the loss on the way to a compaction.
	NextEntry Basis = "next-entry"
	// OwnEntry is the entry that holds the field, when no other would do.
	OwnEntry Basis = "own-entry"
)
