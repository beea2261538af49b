package lake

import (
	"cmp"
	"context"
	"iter"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake/internal/cache"
)

// Bucket is a Store that also serves files which others write, and may write again.
type Bucket interface {
	Store
	// Entries yields the objects, at any depth, whose names start with prefix.
	Entries(ctx context.Context, prefix string) iter.Seq2[Entry, error]
	// CreateFrom is Create with the content of a local file.
	CreateFrom(ctx context.Context, name, localPath string) error
}

// Entry is an object of a Bucket.
type Entry struct {
	Name    string
	Size    int64
	Version string // differs once the object is written again; holds no slash
}

// Copies keeps local copies of objects that lie outside any lake. It may be used concurrently.
type Copies struct{ cache *cache.Cache }

// OpenCopies empties dir. The copies that are not in use take at most limit bytes, or DefaultCacheBytes if that is 0.
func OpenCopies(dir string, limit int64) (*Copies, error) {
	opened, err := cache.Open(dir, cmp.Or(limit, DefaultCacheBytes))
	return &Copies{opened}, err
}

// Pin returns the path of a copy, which ends as the entry's name does, and stays until release is called.
// location tells the bucket from others.
func (c *Copies) Pin(ctx context.Context, bucket Bucket, location string, entry Entry) (path string, release func(), err error) {
	return c.cache.Pin(ctx, location+"/"+entry.Version+"/"+entry.Name, entry.Size, func(to string) error {
		size, err := download(ctx, bucket, entry.Name, to)
		if err == nil && size != entry.Size {
			err = fault.New(fault.Unavailable, "it changed while it was read; run the query again")
		}
		return err
	})
}
