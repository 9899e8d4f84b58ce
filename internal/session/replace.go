package session

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ErrInUse means that a process would go on writing to the replaced file, unseen.
var ErrInUse = errors.New("another process has the file open for writing; stop the agent and run again")

// None of the files that a repair makes ends in .jsonl, so no loader takes one
// for a session.
const (
	backupInfix = ".bak-"
	backupTime  = "20060102T150405Z"
	tempInfix   = ".repair-"
	tempSuffix  = ".tmp"
)

var backupName = regexp.MustCompile(`\.bak-\d{8}T\d{6}Z(-\d+)?$`)

// replace backs the file up and swaps the mended one in. Both are complete and
// on disk before they get their names, so a kill leaves the old file or the new.
func replace(src *source, p *plan) (backup string, err error) {
	unlock, err := lock(src.path)
	if err != nil {
		return "", err
	}
	defer unlock()
	removeLeftovers(src.path)
	if openForWriting(src.file) {
		return "", ErrInUse
	}

	mended, err := writeTemp(src, func(w io.Writer) error { return p.apply(w, src) })
	if err != nil {
		return "", fmt.Errorf("writing the repaired file: %w", err)
	}
	defer os.Remove(mended)
	if backup, err = backUp(src); err != nil {
		return "", fmt.Errorf("writing the backup: %w", err)
	}
	if err := swap(src, mended); err != nil {
		os.Remove(backup)
		return "", err
	}
	return backup, nil
}

func swap(src *source, mended string) error {
	dir := filepath.Dir(src.path)
	if err := syncDir(dir); err != nil {
		return fmt.Errorf("syncing the backup: %w", err)
	}
	if openForWriting(src.file) {
		return ErrInUse
	}
	src.file.Close() // Windows does not replace an open file
	if err := src.unchanged(); err != nil {
		return err
	}
	if err := os.Rename(mended, src.path); err != nil {
		return err
	}
	_ = syncDir(dir) // at worst a power cut brings the old file back
	return nil
}

// backUp gives the original a second name where it can. That takes no room on
// a disk that may be nearly full, and catches the output of a writer that still
// has the file open. Otherwise it makes a copy.
func backUp(src *source) (string, error) {
	if hasOneName(src.info) && src.file.Sync() == nil {
		if name, err := nameBackup(src.path, src.path, os.Link); err == nil {
			return name, nil
		}
	}
	temp, err := writeTemp(src, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(src, 0, src.info.Size()))
		return err
	})
	if err != nil {
		return "", err
	}
	defer os.Remove(temp)
	return nameBackup(src.path, temp, publish)
}

// nameBackup gives file the first backup name of path that is free.
func nameBackup(path, file string, give func(file, name string) error) (string, error) {
	base := path + backupInfix + time.Now().UTC().Format(backupTime)
	for n, name := 2, base; ; n++ {
		if err := give(file, name); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		name = base + "-" + strconv.Itoa(n)
	}
}

func createTemp(path string) (*os.File, error) {
	return os.CreateTemp(filepath.Dir(path), filepath.Base(path)+tempInfix+"*"+tempSuffix)
}

// writeTemp makes a synced file beside the source, with its owner, mode and
// time. The time matters because agents resume the session modified last.
func writeTemp(src *source, write func(io.Writer) error) (string, error) {
	file, err := createTemp(src.path)
	if err != nil {
		return "", err
	}
	if err = keepOwner(file, src.info); err == nil {
		if err = write(file); err == nil {
			err = errors.Join(file.Chmod(src.info.Mode()), file.Sync())
		}
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Chtimes(file.Name(), time.Time{}, src.info.ModTime())
	}
	if err != nil {
		os.Remove(file.Name())
		if changed := src.unchanged(); changed != nil {
			err = changed
		}
		return "", err
	}
	return file.Name(), nil
}

// publish gives a finished file a name that must not exist yet. The caller
// removes the temporary name.
func publish(temp, name string) error {
	err := os.Link(temp, name)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// The file system has no hard links: reserve the name, then take it.
	reserved, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(reserved.Close(), os.Rename(temp, name)); err != nil {
		os.Remove(name)
	}
	return err
}

// removeLeftovers deletes the temporary files of a repair that was killed. The
// caller holds the lock.
func removeLeftovers(path string) {
	dir := filepath.Dir(path)
	files, _ := os.ReadDir(dir) // they only waste space
	for _, file := range files {
		rest, ours := strings.CutPrefix(file.Name(), filepath.Base(path)+tempInfix)
		if ours && strings.TrimLeft(rest, "0123456789") == tempSuffix {
			os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
