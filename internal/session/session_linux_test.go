package session

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestKeepsModeOwnerAndLink(t *testing.T) {
	path := damagedFile(t)
	uid, gid := os.Getuid(), os.Getgid()
	if uid == 0 {
		uid, gid = 1234, 5678
		must(t, os.Chown(path, uid, gid))
	}
	must(t, os.Chmod(path, 0o464))
	link := filepath.Join(t.TempDir(), "link.jsonl")
	must(t, os.Symlink(path, link))

	for _, lock := range []string{link + ".lock", path + ".lock"} {
		write(t, lock, "")
		if _, err := Repair(t.Context(), link, Options{}); !errors.Is(err, ErrLocked) {
			t.Errorf("with %s: got %v", lock, err)
		}
		must(t, os.Remove(lock))
	}
	backup := repair(t, link, Options{}, Repaired).Backup
	if target, err := os.Readlink(link); target != path {
		t.Errorf("the link leads to %q, %v", target, err)
	}
	wantBeside(t, path, map[string]string{"s.jsonl": mendedText, filepath.Base(backup): damagedText})
	for _, name := range []string{path, backup} {
		info, err := os.Stat(name)
		must(t, err)
		if owner := info.Sys().(*syscall.Stat_t); info.Mode() != 0o464 || int(owner.Uid) != uid || int(owner.Gid) != gid {
			t.Errorf("%s has mode %v and owner %d:%d", name, info.Mode(), owner.Uid, owner.Gid)
		}
	}
}

func TestBackupIsNotAnotherNameOfALiveFile(t *testing.T) {
	path, other := damagedFile(t), filepath.Join(t.TempDir(), "other")
	must(t, os.Link(path, other))
	backup := repair(t, path, Options{}, Repaired).Backup
	write(t, other, "changed")
	wantBeside(t, path, map[string]string{"s.jsonl": mendedText, filepath.Base(backup): damagedText})
}

func TestRefusesAPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.jsonl")
	must(t, syscall.Mkfifo(path, 0o600))
	if _, err := Repair(t.Context(), path, Options{}); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}

func TestRefusesAFileOpenForWriting(t *testing.T) {
	path := damagedFile(t)
	agent, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer agent.Close()
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, agent.Fd(), syscall.F_SETLEASE, syscall.F_RDLCK); errno != syscall.EAGAIN {
		t.Skip("this file system has no leases:", errno)
	}
	if _, err := Repair(t.Context(), path, Options{}); !errors.Is(err, ErrInUse) {
		t.Errorf("got %v", err)
	}
	wantBeside(t, path, map[string]string{"s.jsonl": damagedText})
}

// The limit on a file's size stands in for a full disk.
func TestFailedWriteLeavesTheFile(t *testing.T) {
	text := strings.Repeat(mendedText, 100) + `{"a":"` + strings.Repeat("x", 1000)
	for _, room := range []string{"400", "1200"} { // too little for the new file, and for the backup
		path := write(t, filepath.Join(t.TempDir(), "s.jsonl"), text)
		must(t, os.Link(path, filepath.Join(t.TempDir(), "other"))) // so that the backup is a copy
		if out, err := child(path, room).CombinedOutput(); err == nil || !strings.Contains(string(out), "file too large") {
			t.Errorf("got %v: %s", err, out)
		}
		wantBeside(t, path, map[string]string{"s.jsonl": text})
	}
}

func child(path, room string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^TestChild$")
	cmd.Env = append(os.Environ(), "SESSION_TEST_FILE="+path, "SESSION_TEST_ROOM="+room)
	return cmd
}

// TestChild is the process that other tests kill or starve.
func TestChild(t *testing.T) {
	path := os.Getenv("SESSION_TEST_FILE")
	if path == "" {
		t.Skip("run by other tests")
	}
	if room, err := strconv.ParseUint(os.Getenv("SESSION_TEST_ROOM"), 10, 64); err == nil {
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: room}))
	}
	repair(t, path, Options{}, Repaired)
}

// The repair is killed ever later after its first write, until it gets through.
func TestKill(t *testing.T) {
	want := strings.Repeat(`{"a":"`+strings.Repeat("x", 1<<16)+`"}`+"\n", 32)
	text := "{\n" + want
	for delay, finished := time.Duration(0), false; !finished; delay += delay/2 + 100*time.Microsecond {
		path := write(t, filepath.Join(t.TempDir(), "s.jsonl"), text)
		cmd := child(path, "")
		must(t, cmd.Start())
		exited := make(chan struct{}, 1)
		go func() {
			_ = cmd.Wait() // ProcessState tells a kill from a failure
			exited <- struct{}{}
		}()
		for files := []os.DirEntry(nil); len(files) < 2 && len(exited) == 0; {
			files, _ = os.ReadDir(filepath.Dir(path))
		}
		time.Sleep(delay)
		_ = cmd.Process.Kill()
		<-exited
		if finished = cmd.ProcessState.Exited(); finished && !cmd.ProcessState.Success() {
			t.Fatal("the repair failed")
		}

		left := beside(t, path)
		if left["s.jsonl"] != text && left["s.jsonl"] != want {
			t.Fatalf("after %v the file is neither the old nor the new", delay)
		}
		// The next run needs no help, and the original survives either way.
		_, err := Repair(t.Context(), path, Options{})
		must(t, err)
		backups := 0
		for name, got := range beside(t, path) {
			if backupName.MatchString(name) && got == text {
				backups++
			} else if backupName.MatchString(name) || strings.HasSuffix(name, ".jsonl") && got != want {
				t.Fatalf("after %v %s is wrong", delay, name)
			}
		}
		if backups == 0 {
			t.Fatalf("after %v there is no backup", delay)
		}
	}
}
