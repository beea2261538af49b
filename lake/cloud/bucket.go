package cloud

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/freshetdb/freshet/lake"
)

var _ lake.Bucket = (*store)(nil)

func (s *store) Entries(ctx context.Context, prefix string) iter.Seq2[lake.Entry, error] {
	return func(yield func(lake.Entry, error) bool) {
		for o, err := range s.listing(ctx, blob.ListOptions{Prefix: prefix}) {
			if err != nil {
				yield(lake.Entry{}, err)
				return
			}
			isFolderMarker := o.Key == "" || strings.HasSuffix(o.Key, "/")
			if !isFolderMarker && !yield(lake.Entry{Name: o.Key, Size: o.Size, Version: fmt.Sprintf("%d-%d-%x", o.Size, o.ModTime.UnixNano(), o.MD5)}, nil) {
				return
			}
		}
	}
}

func (s *store) CreateFrom(ctx context.Context, name, localPath string) error {
	f, err := os.Open(localPath)
	if err != nil {
		return err
	}
	defer f.Close()
	if err = s.write(ctx, name, f, blob.WriterOptions{IfNotExist: true}); gcerrors.Code(err) == gcerrors.FailedPrecondition {
		return fs.ErrExist
	}
	return err
}
