package lake

import (
	"context"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

// Store is the storage under a lake. Names are relative and separated by slashes. A write is durable when it
// returns, and nobody sees a part of it. A write that returns an error may still have happened.
type Store interface {
	// Open reads an object from offset to its end. A missing object is fs.ErrNotExist.
	Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error)
	// Exists reports whether there is an object of that name.
	Exists(ctx context.Context, name string) (bool, error)
	// Create writes an object if there is none of that name, and otherwise returns fs.ErrExist.
	Create(ctx context.Context, name string, content []byte) error
	// Put writes an object, whether or not it exists.
	Put(ctx context.Context, name string, content []byte) error
	// Upload gives an unused name to the content of a local file. The two may share storage afterwards.
	Upload(ctx context.Context, name, localPath string) error
	// Delete removes objects, in order. A missing object is no error.
	Delete(ctx context.Context, names ...string) error
	// List yields the objects directly in a folder, in any order.
	List(ctx context.Context, dir string) iter.Seq2[Object, error]
	// Folders lists the folders directly below a prefix, which is empty or ends with a slash.
	Folders(ctx context.Context, prefix string) ([]string, error)
	// LocalPath says where the object lies in the file system, if the store keeps it there.
	LocalPath(name string) (path string, ok bool)
	Close() error
}

// Object is an entry of a listing.
type Object struct {
	Name     string // without its folder
	Modified time.Time
}

var errStorage = fault.New(fault.Unavailable, "the lake's storage failed")

// storageError describes the failure of a store's operation. It is nil if err is.
func storageError(step, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %s %s: %w", errStorage, step, name, err)
}

func damaged(name string, cause error) error {
	return fmt.Errorf("the lake's file %s is damaged: %w", name, cause)
}

func readObject(ctx context.Context, store Store, name string) ([]byte, error) {
	r, err := store.Open(ctx, name, 0)
	if err != nil {
		return nil, storageError("read", name, err)
	}
	defer r.Close()
	content, err := io.ReadAll(r)
	return content, storageError("read", name, err)
}
