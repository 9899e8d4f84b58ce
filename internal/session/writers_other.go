//go:build !linux

package session

import "os"

// openForWriting is known only on Linux.
func openForWriting(*os.File) bool { return false }
