package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// ErrLocked means that the file's lock, a file or a directory, is there.
var ErrLocked = errors.New("the session is locked")

const (
	lockSuffix  = ".lock"
	lockOwner   = "llm-hygiene"
	maxLockSize = 4 << 10
)

// lockHolder is the content of a lock. OpenClaw reads and writes the first two
// fields, so it waits for a repair as a repair yields to it.
type lockHolder struct {
	PID       int    `json:"pid"`
	CreatedAt string `json:"createdAt"`
	Owner     string `json:"owner"`
	Host      string `json:"host"`
}

// checkLocks looks for a lock beside the name given and beside the real file.
func checkLocks(path, real string) error {
	if _, err := checkLock(path + lockSuffix); err != nil {
		return err
	}
	_, err := checkLock(real + lockSuffix)
	return err
}

// checkLock fails if there is a lock, unless a killed repair abandoned it. An
// agent's lock always counts: its pid may belong to a container or another host.
func checkLock(name string) (abandoned bool, err error) {
	info, err := os.Lstat(name)
	if err != nil {
		return false, nil
	}
	var holder lockHolder
	if info.Mode().IsRegular() && info.Size() <= maxLockSize {
		text, _ := os.ReadFile(name)
		_ = json.Unmarshal(text, &holder) // a lock that says nothing still counts
	}
	host, _ := os.Hostname()
	switch {
	case holder.PID <= 0:
		return false, fmt.Errorf("%w by %s; stop the agent, or remove the lock if none is running", ErrLocked, name)
	case running(holder.PID):
		return false, fmt.Errorf("%w by %s, which process %d holds; stop it and run again", ErrLocked, name, holder.PID)
	case holder.Owner == lockOwner && holder.Host == host:
		return true, nil
	}
	return false, fmt.Errorf("%w by %s; its process %d is not running here, so remove the lock unless the agent runs in a container or on another host",
		ErrLocked, name, holder.PID)
}

// lock takes the file's lock. It appears with its content in one step, so that
// the next run can always tell one that a kill left behind.
func lock(path string) (unlock func(), err error) {
	name := path + lockSuffix
	if abandoned, err := checkLock(name); err != nil {
		return nil, err
	} else if abandoned {
		os.Remove(name)
	}
	temp, err := createTemp(path)
	if err != nil {
		return nil, fmt.Errorf("taking the lock: %w", err)
	}
	defer os.Remove(temp.Name())
	host, _ := os.Hostname()
	holder := lockHolder{os.Getpid(), time.Now().UTC().Format(time.RFC3339), lockOwner, host}
	// The agent may run as another user, and has to read it.
	if err = errors.Join(json.NewEncoder(temp).Encode(holder), temp.Chmod(0o644), temp.Sync(), temp.Close()); err == nil {
		err = publish(temp.Name(), name)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%w by %s; stop the agent and run again", ErrLocked, name)
	} else if err != nil {
		return nil, fmt.Errorf("taking the lock: %w", err)
	}
	return func() { os.Remove(name) }, nil
}
