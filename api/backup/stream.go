package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/textproto"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/disk"
)

const (
	nameHeader  = "Content-Location"
	failureName = "error"
	// maxManifestBytes has room for more than a million files.
	maxManifestBytes = 256 << 20
)

// Sender writes the stream of a backup.
type Sender struct {
	parts    *multipart.Writer
	manifest Manifest
}

// NewSender begins the backup of a cluster, which must be pinned after this call.
func NewSender(w io.Writer, cluster string) *Sender {
	return &Sender{multipart.NewWriter(w), Manifest{Format: format, Cluster: cluster, Time: time.Now().UTC()}}
}

// ContentType is what Receive needs to be told.
func (s *Sender) ContentType() string { return "multipart/mixed; boundary=" + s.parts.Boundary() }

// Put sends one file.
func (s *Sender) Put(name string, write func(io.Writer) error) error {
	part, err := s.parts.CreatePart(textproto.MIMEHeader{nameHeader: {name}})
	if err != nil {
		return err
	}
	file, err := describe(name, part, write)
	s.manifest.Files = append(s.manifest.Files, file)
	return err
}

// End sends the manifest or, unless it is nil, the failure.
func (s *Sender) End(failure error) error {
	manifest, name := s.manifest, manifestName
	manifest.Checksum = manifest.sum()
	write := func(w io.Writer) error { return json.NewEncoder(w).Encode(manifest) }
	if failure != nil {
		name, write = failureName, func(w io.Writer) error {
			_, err := io.WriteString(w, failure.Error())
			return err
		}
	}
	return errors.Join(s.Put(name, write), s.parts.Close())
}

// Receive stores a backup in a new or empty folder, which only its owner can read. open is called once the folder is
// known to be fit. After an error, nothing of the backup is left.
func Receive(dir string, open func() (stream io.ReadCloser, contentType string, err error)) (m Manifest, err error) {
	entries, err := os.ReadDir(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return m, err
	} else if len(entries) > 0 {
		return m, fmt.Errorf("%s is not empty, and a backup replaces nothing: name a new folder", dir)
	}
	// Of two backups into one folder, only one gets past this.
	if err := errors.Join(disk.MakeDir(dir, 0o700), os.Mkdir(filepath.Join(dir, LakeDir), 0o700)); err != nil {
		return m, err
	}
	stream, contentType, err := open()
	if err == nil {
		m, err = receive(dir, stream, contentType)
		_ = stream.Close() // what was read from it has been verified
	}
	if err != nil {
		for _, name := range []string{manifestName, StoreName, LakeDir} {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
		}
		if isNew {
			err = errors.Join(err, os.Remove(dir))
		}
	}
	return m, err
}

func receive(dir string, stream io.Reader, contentType string) (m Manifest, err error) {
	_, parameters, err := mime.ParseMediaType(contentType)
	if err != nil {
		return m, fmt.Errorf("the answer is not a backup: %w", err)
	}
	var files []File
	for parts := multipart.NewReader(stream, parameters["boundary"]); ; {
		part, err := parts.NextRawPart()
		if err != nil {
			return m, fmt.Errorf("the backup broke off: %w", err)
		}
		name := part.Header.Get(nameHeader)
		if name != manifestName && name != failureName {
			file, err := store(dir, name, part)
			if err != nil {
				return m, fmt.Errorf("the backup broke off in %s: %w", name, err)
			}
			files = append(files, file)
			continue
		}
		text, err := io.ReadAll(io.LimitReader(part, maxManifestBytes))
		if err != nil {
			return m, fmt.Errorf("the backup broke off: %w", err)
		} else if name == failureName {
			return m, fmt.Errorf("the backup failed: %s", text)
		}
		if m, err = parseManifest(text); err != nil {
			return m, err
		} else if !slices.Equal(files, m.Files) {
			return m, errors.New("the backup was damaged on its way: run it again")
		}
		return m, disk.Replace(filepath.Join(dir, manifestName), text)
	}
}

func store(dir, name string, content io.Reader) (File, error) {
	if !filepath.IsLocal(name) {
		return File{}, errors.New("that name leads out of the folder")
	}
	path := filepath.Join(dir, name)
	if err := disk.MakeDir(filepath.Dir(path), 0o700); err != nil {
		return File{}, err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return File{}, err
	}
	file, err := describe(name, out, From(content))
	return file, errors.Join(err, out.Sync(), out.Close(), disk.SyncDir(filepath.Dir(path)))
}
