package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const format = 1

// The entries of a backup's folder.
const (
	manifestName = "manifest.json"
	StoreName    = "store.snapshot"
	LakeDir      = "lake"
)

// Manifest describes a whole backup.
type Manifest struct {
	Format  int       `json:"format"`
	Cluster string    `json:"cluster"`
	Time    time.Time `json:"time"` // every write acknowledged before it is in the backup
	Files   []File    `json:"files"`
	// Checksum is the SHA-256 of the manifest's compact JSON without this member.
	Checksum string `json:"checksum,omitempty"`
}

// File is one file of a backup.
type File struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Size adds up the files.
func (m Manifest) Size() (size int64) {
	for _, f := range m.Files {
		size += f.Size
	}
	return size
}

func (m Manifest) sum() string {
	m.Checksum = ""
	text, _ := json.Marshal(m) // it was decoded from JSON, or has the present time
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func parseManifest(text []byte) (m Manifest, err error) {
	err = json.Unmarshal(text, &m)
	switch {
	case m.Format > format:
		return m, fmt.Errorf("the backup has format %d, and this version reads format %d: use a newer freshet", m.Format, format)
	case err != nil:
		return m, fmt.Errorf("the backup's manifest is damaged: %w", err)
	case m.Checksum != m.sum():
		return m, errors.New("the backup's manifest is damaged: it fails its checksum")
	}
	return m, nil
}

type countingWriter struct {
	io.Writer
	size int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.size += int64(n)
	return n, err
}

// describe passes what write gives on to w, and describes it.
func describe(name string, w io.Writer, write func(io.Writer) error) (File, error) {
	sum := sha256.New()
	counted := &countingWriter{Writer: io.MultiWriter(w, sum)}
	err := write(counted)
	return File{name, counted.size, hex.EncodeToString(sum.Sum(nil))}, err
}

// From returns a function that writes the content of r.
func From(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	}
}

// Verify reads every file of the backup in dir, and returns its manifest if they all match it.
func Verify(ctx context.Context, dir string) (Manifest, error) {
	text, err := os.ReadFile(filepath.Join(dir, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return Manifest{}, fmt.Errorf("%s has no %s: it is not a backup, or one that was interrupted", dir, manifestName)
	} else if err != nil {
		return Manifest{}, err
	}
	m, err := parseManifest(text)
	for _, f := range m.Files {
		if err = errors.Join(err, ctx.Err()); err != nil {
			break
		}
		err = f.verify(dir)
	}
	return m, err
}

func (f File) verify(dir string) error {
	file, err := os.OpenInRoot(dir, f.Name)
	if err != nil {
		return fmt.Errorf("the backup in %s is incomplete: %w", dir, err)
	}
	defer file.Close()
	found, err := describe(f.Name, io.Discard, From(file))
	if err == nil && found != f {
		return fmt.Errorf("the backup is damaged: %s does not match its checksum", file.Name())
	}
	return err
}
