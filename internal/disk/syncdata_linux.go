package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// SyncData makes a file's content and size durable, without waiting for its timestamps.
func SyncData(f *os.File) error {
	for {
		err := unix.Fdatasync(int(f.Fd()))
		if err == nil {
			return nil
		}
		if !errors.Is(err, unix.EINTR) {
			return &os.PathError{Op: "fdatasync", Path: f.Name(), Err: err}
		}
	}
}
