package lake

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/uuid"
)

// Export hands put the files of a table that has one version, with the content of s. Their names are relative to
// that table's folder. It fails on a damaged file, and with fs.ErrNotExist on one that vacuum has taken.
func (t *Table) Export(ctx context.Context, s *Snapshot, put func(name string, write func(io.Writer) error) error) error {
	putBytes := func(name string, content []byte) error {
		return put(name, func(w io.Writer) error {
			_, err := io.Copy(w, bytes.NewReader(content))
			return err
		})
	}
	commit := s.Replica()
	actions, err := commit.tableActions(emptySnapshot(), s.Time)
	if err != nil {
		return err
	}
	// The vectors are written anew, because their files also hold those of other versions.
	plan := &filePlan{added: map[string]*File{}, vectors: vectorWriter{id: uuid.New()}}
	for _, f := range s.Files {
		exported := *f
		deleted, err := t.Deleted(ctx, f)
		if deleted != nil {
			exported.Vector, err = plan.vectors.add(deleted.Clone())
		}
		if err == nil {
			err = put(f.Path, func(w io.Writer) error { return t.copyFile(ctx, f, w) })
		}
		if err != nil {
			return err
		}
		plan.added[f.Path] = &exported
	}
	if len(plan.vectors.content) > 0 {
		if err := putBytes(vectorFileName(plan.vectors.id), plan.vectors.content); err != nil {
			return err
		}
	}
	content, err := encodeActions(append(actions, plan.actions(commit, s.Time)...))
	if err != nil {
		return err
	}
	return putBytes(logDir+"/"+filepath.Base(t.commitName(0)), sealCommit(content))
}

// Replica returns a commit that gives an empty table the content of s, once the files are in its folder.
func (s *Snapshot) Replica() Commit {
	return Commit{Operation: s.Operation, Info: s.Info, Schema: &s.Schema, Properties: s.Properties, Mode: s.Mode, Txns: s.Txns, Add: s.Files}
}

// copyFile verifies the file on its way.
func (t *Table) copyFile(ctx context.Context, f *File, w io.Writer) error {
	r, err := t.lake.store.Open(ctx, t.name(f.Path), 0)
	if err != nil {
		return storageError("read", t.name(f.Path), err)
	}
	defer r.Close()
	return t.verify(f, io.TeeReader(r, w))
}

// Import copies files of another table, with their vectors, into this table's folder, for Commit.Add.
// Each passes through scratchDir, so that the two tables share no storage.
func (t *Table) Import(ctx context.Context, from *Table, files []*File, scratchDir string) error {
	for name := range storedFileSet(files) {
		r, err := from.lake.store.Open(ctx, from.name(name), 0)
		if err != nil {
			return storageError("read", from.name(name), err)
		}
		if err := errors.Join(t.uploadStream(ctx, name, r, scratchDir), r.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) uploadStream(ctx context.Context, name string, content io.Reader, scratchDir string) error {
	staged, err := os.CreateTemp(scratchDir, "import-")
	if err != nil {
		return err
	}
	_, err = io.Copy(staged, content)
	if err = errors.Join(err, staged.Close()); err == nil {
		err = storageError("upload", t.name(name), t.lake.store.Upload(ctx, t.name(name), staged.Name()))
	}
	return errors.Join(err, os.Remove(staged.Name()))
}
