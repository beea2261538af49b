package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/freshetdb/freshet/lake"
)

type store struct {
	bucket     *blob.Bucket
	isMissing  func(error) bool
	stallLimit time.Duration
}

func (*store) LocalPath(string) (string, bool) { return "", false }

func (s *store) Close() error { return s.bucket.Close() }

func (s *store) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	ctx, w := watch(ctx, s.stallLimit)
	r, err := s.bucket.NewRangeReader(ctx, name, offset, -1, nil)
	if err != nil {
		if err = w.end(err); s.isMissing(err) {
			return nil, fs.ErrNotExist
		}
		return nil, err
	}
	return download{progressReader{r, w}, r}, nil
}

type download struct {
	progressReader
	body io.Closer
}

func (d download) Close() error { return d.watchdog.end(d.body.Close()) }

func (s *store) Exists(ctx context.Context, name string) (bool, error) {
	ctx, w := watch(ctx, s.stallLimit)
	_, err := s.bucket.Attributes(ctx, name)
	if err = w.end(err); s.isMissing(err) {
		return false, nil
	}
	return err == nil, err
}

func (s *store) Create(ctx context.Context, name string, content []byte) error {
	err := s.write(ctx, name, bytes.NewReader(content), blob.WriterOptions{IfNotExist: true})
	if gcerrors.Code(err) != gcerrors.FailedPrecondition {
		return err
	}
	// S3 gives the same answer when a rival's write is under way, and that may yet fail.
	if exists, existsErr := s.Exists(ctx, name); !exists {
		return errors.Join(err, existsErr)
	}
	return fs.ErrExist
}

func (s *store) Put(ctx context.Context, name string, content []byte) error {
	return s.write(ctx, name, bytes.NewReader(content), blob.WriterOptions{})
}

func (s *store) Upload(ctx context.Context, name, localPath string) error {
	f, err := os.Open(localPath)
	if err != nil {
		return err
	}
	defer f.Close()
	return s.write(ctx, name, f, blob.WriterOptions{})
}

func (s *store) write(ctx context.Context, name string, content io.Reader, options blob.WriterOptions) error {
	ctx, w := watch(ctx, s.stallLimit)
	options.ContentType = "application/octet-stream"
	options.MaxConcurrency = 2 // few parts in flight keep memory small, and the reading in step with the sending
	return w.end(s.bucket.Upload(ctx, name, progressReader{content, w}, &options))
}

func (s *store) Delete(ctx context.Context, names ...string) error {
	ctx, w := watch(ctx, s.stallLimit)
	for _, name := range names {
		if err := s.bucket.Delete(ctx, name); err != nil && !s.isMissing(err) {
			return w.end(fmt.Errorf("%s: %w", name, err))
		}
		w.progress()
	}
	return w.end(nil)
}

func (s *store) entries(ctx context.Context, prefix string) iter.Seq2[*blob.ListObject, error] {
	return s.listing(ctx, blob.ListOptions{Prefix: prefix, Delimiter: "/"})
}

func (s *store) listing(ctx context.Context, options blob.ListOptions) iter.Seq2[*blob.ListObject, error] {
	return func(yield func(*blob.ListObject, error) bool) {
		for token := blob.FirstPageToken; len(token) > 0; {
			ctx, w := watch(ctx, s.stallLimit)
			page, next, err := s.bucket.ListPage(ctx, token, 1000, &options)
			if err = w.end(err); err != nil {
				yield(nil, err)
				return
			}
			for _, o := range page {
				if !yield(o, nil) {
					return
				}
			}
			token = next
		}
	}
}

func (s *store) List(ctx context.Context, dir string) iter.Seq2[lake.Object, error] {
	return func(yield func(lake.Object, error) bool) {
		for o, err := range s.entries(ctx, dir+"/") {
			if err != nil {
				yield(lake.Object{}, err)
				return
			}
			if !o.IsDir && !yield(lake.Object{Name: path.Base(o.Key), Modified: o.ModTime}, nil) {
				return
			}
		}
	}
}

func (s *store) Folders(ctx context.Context, prefix string) (folders []string, err error) {
	for o, err := range s.entries(ctx, prefix) {
		if err != nil {
			return nil, err
		}
		if o.IsDir {
			folders = append(folders, path.Base(o.Key))
		}
	}
	return folders, nil
}
