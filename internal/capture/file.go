package capture

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"

	"github.com/DeRuina/timberjack"
)

const fileMode = 0o600

// backupTime is fine enough to tell files apart, since pruning counts times and not files.
const backupTime = "2006-01-02T15-04-05.000000"

// pathLocks keeps a writer from rotating a file while another writes to it.
var pathLocks sync.Map

// rotatingFile takes one line for each Write. It leaves naming and pruning to
// timberjack but does its own writing, in append mode: during a reload two
// writers share the path, and timberjack's would overwrite each other.
type rotatingFile struct {
	Options
	file *os.File
	info os.FileInfo
	// torn is set while the file ends in the middle of a line.
	torn bool
}

func (f *rotatingFile) open() error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(f.Path, os.O_RDWR|os.O_APPEND|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() && info.Mode().Perm() != fileMode {
		err = file.Chmod(fileMode)
	}
	last := []byte{'\n'}
	if err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		_, err = file.ReadAt(last, info.Size()-1)
	}
	if err != nil {
		file.Close()
		return err
	}
	f.file, f.info, f.torn = file, info, last[0] != '\n'
	return nil
}

func (f *rotatingFile) Write(line []byte) (int, error) {
	lock, _ := pathLocks.LoadOrStore(f.Path, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if err := f.makeRoom(int64(len(line))); err != nil {
		return 0, err
	}
	if f.torn {
		if _, err := f.file.WriteString("\n"); err != nil {
			return 0, err
		}
	}
	n, err := f.file.Write(line)
	f.torn = n > 0 && n < len(line)
	return n, err
}

// makeRoom rotates a full file, and follows one that was moved or deleted.
func (f *rotatingFile) makeRoom(size int64) error {
	info, err := os.Stat(f.Path)
	full := err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Size()+size > f.MaxBytes
	if err == nil && !full && f.file != nil && os.SameFile(info, f.info) {
		return nil
	}
	if err := f.Close(); err != nil {
		return err
	}
	if full {
		// Rotating a link such as /dev/stdout would replace the link itself.
		path, err := filepath.EvalSymlinks(f.Path)
		if err != nil {
			return err
		}
		rotator := &timberjack.Logger{Filename: path, MaxBackups: f.Keep, FileMode: fileMode, BackupTimeFormat: backupTime}
		if err := cmp.Or(rotator.Rotate(), rotator.Close()); err != nil {
			return err
		}
	}
	return f.open()
}

func (f *rotatingFile) Close() error {
	file := f.file
	if file == nil {
		return nil
	}
	f.file = nil
	return file.Close()
}
