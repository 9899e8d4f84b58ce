// Package session mends damaged JSON Lines session files: it drops what is not
// JSON, recovers the whole records in it, and relinks the entries whose parent
// was lost. Every other byte stays, and the original is kept as a backup.
package session

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// ErrChanged means that something else wrote to the file during the repair.
var ErrChanged = errors.New("the file changed during the repair; stop the agent and run again")

// Options adjusts a repair.
type Options struct {
	// DryRun reports what would be done and writes nothing.
	DryRun bool
}

// RepairAll repairs each named file, and each .jsonl file below each named
// directory, once. A failure is reported and the others go on.
func RepairAll(ctx context.Context, paths []string, opts Options) iter.Seq[Report] {
	return func(yield func(Report) bool) {
		seen := map[string]bool{}
		for _, root := range paths {
			found := false
			for path, err := range sessionFiles(root) {
				found = true
				if real, err := realPath(path); err == nil {
					if seen[real] {
						continue
					}
					seen[real] = true
				}
				report := Report{Path: path}
				if err == nil {
					report, err = Repair(ctx, path, opts)
				}
				if err != nil {
					report.Status, report.Reason = Failed, reason(err, path)
				}
				if !yield(report) || ctx.Err() != nil {
					return
				}
			}
			if !found && !yield(Report{Path: root, Status: Skipped, Reason: "it holds no .jsonl file"}) {
				return
			}
		}
	}
}

// reason words an error for a report that names the path already.
func reason(err error, path string) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Error() == err.Error() && pathErr.Path == path {
		return pathErr.Err.Error()
	}
	return err.Error()
}

// sessionFiles yields root or, if it is a directory, the .jsonl files below it.
// Links to directories inside it are not followed.
func sessionFiles(root string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			yield(root, err)
			return
		}
		// The separator makes the walk enter a root that is a link. Errors go to yield.
		_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
			wanted := err != nil || !d.IsDir() && strings.EqualFold(filepath.Ext(path), ".jsonl")
			if wanted && !yield(path, err) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

// realPath is the absolute path of a file, through any links.
func realPath(path string) (string, error) {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(real)
}

// Repair mends one file. After an error the file is as it was.
func Repair(ctx context.Context, path string, opts Options) (Report, error) {
	failed := Report{Path: path, Status: Failed}
	if info, err := os.Stat(path); err != nil { // before opening, which would wait on a pipe
		return failed, err
	} else if !info.Mode().IsRegular() {
		return failed, errors.New("not a regular file")
	}
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return failed, err
	}
	if backupName.MatchString(real) {
		return Report{Path: path, Status: Skipped, Reason: "it is the backup of an earlier repair"}, nil
	}
	if err := checkLocks(path, real); err != nil {
		return failed, err
	}
	src, err := openSource(ctx, real)
	if err != nil {
		return failed, err
	}
	defer src.file.Close()
	p, err := makePlan(src, src.info.Size())
	if changed := src.unchanged(); changed != nil {
		err = changed // and it explains whatever else went wrong
	}
	if err != nil {
		return failed, err
	}

	report := p.report
	report.Path = path
	switch {
	case len(p.edits) == 0:
		report.Status = Healthy
	case opts.DryRun:
		report.Status = Damaged
	default:
		if report.Backup, err = replace(src, p); err != nil {
			return failed, err
		}
		report.Status = Repaired
	}
	return report, nil
}

// source is the file under repair, as it was when it was opened.
type source struct {
	ctx  context.Context
	path string
	file *os.File
	info fs.FileInfo
}

func openSource(ctx context.Context, path string) (*source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	return &source{ctx, path, file, info}, nil
}

// ReadAt fails once the context ends, which stops every pass over the file.
func (s *source) ReadAt(b []byte, at int64) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.file.ReadAt(b, at)
}

func (s *source) unchanged() error {
	now, err := os.Stat(s.path)
	if err != nil || !os.SameFile(now, s.info) || now.Size() != s.info.Size() || !now.ModTime().Equal(s.info.ModTime()) {
		return ErrChanged
	}
	return nil
}
