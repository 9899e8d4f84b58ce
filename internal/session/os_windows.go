package session

import (
	"io/fs"
	"os"
)

// A new file takes its permissions from its directory.
func keepOwner(*os.File, fs.FileInfo) error { return nil }

// Windows cannot sync a file that is open for reading, so a backup is a copy.
func hasOneName(fs.FileInfo) bool { return false }

// Windows cannot sync a directory; NTFS journals its names in order.
func syncDir(string) error { return nil }

func running(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return os.IsPermission(err)
	}
	_ = process.Release()
	return true
}
