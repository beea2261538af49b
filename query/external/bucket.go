package external

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// bucket is a source in an object store.
type bucket struct {
	objects lake.Bucket
	place   string
	copies  *lake.Copies
	key     string // among the copies; two sources may differ in their endpoints alone
}

func (b *bucket) location() string { return b.place }

func (b *bucket) close() error { return b.objects.Close() }

func (b *bucket) walk(ctx context.Context, p pattern, visit func(lake.Entry) error) error {
	for entry, err := range b.objects.Entries(ctx, p.prefix()) {
		if err != nil {
			return storeFailure(ctx, err)
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
	return nil
}

func (b *bucket) open(ctx context.Context, entry lake.Entry) (string, func(), error) {
	path, release, err := b.copies.Pin(ctx, b.objects, b.key, entry)
	return path, release, storeFailure(ctx, err)
}

func (*bucket) read(localPath string) (*os.File, error) { return os.Open(localPath) }

func (b *bucket) create(ctx context.Context, name, localPath string) (func(context.Context) error, error) {
	if err := b.objects.CreateFrom(ctx, name, localPath); err != nil {
		return nil, storeFailure(ctx, err)
	}
	return func(ctx context.Context) error { return b.objects.Delete(ctx, name) }, nil
}

func storeFailure(ctx context.Context, err error) error {
	switch {
	case err == nil || errors.Is(err, fs.ErrExist):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fault.New(fault.Unavailable, "the object store failed: %v", err)
}
