package formats_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/version"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

const (
	presentArchive = "testdata/" + version.Number + ".tar.gz"
	heldFile       = "held.json"

	orders = "/dbs/shop/colls/orders"
	users  = "/dbs/shop/colls/users"

	pagedQuery = `{"query":"SELECT VALUE c.n FROM c WHERE c.n >= 280 ORDER BY c.n"}`
)

// held is what the clients of a release were left with.
type held struct {
	Key, ReadOnlyKey, RetiredKey        string
	ETag, StaleETag, ContainerETag      string
	FeedToken, PollETag, SessionToken   string
	ListContinuation, QueryContinuation string
	VersionWithVectors                  int64
}

func exampleKey() string {
	return base64.StdEncoding.EncodeToString([]byte("An example key, which opens nothing but the test folder."))
}

func describe(t *testing.T, dir, data string) *process.Node {
	t.Helper()
	n, err := process.NewNode(binary, filepath.Join(dir, data), "--external", "files="+filepath.Join(dir, "files"), "--sync-interval", "1h")
	expect.NoError(t, err)
	return n
}

// pack leaves out owners and times.
func pack(t *testing.T, dir, archive string) {
	t.Helper()
	var packed bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	expect.NoError(t, err)
	entries := tar.NewWriter(zipped)
	expect.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return errors.Join(err, entries.WriteHeader(&tar.Header{Name: name + "/", Typeflag: tar.TypeDir, Mode: 0o700}))
		}
		content := read(t, filepath.Join(dir, name))
		if bytes.Contains(content, []byte(filepath.Base(filepath.Dir(dir)))) {
			t.Fatalf("%s names the place where it was written", name)
		}
		expect.NoError(t, entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o600}))
		_, err = entries.Write(content)
		return err
	}))
	expect.NoError(t, errors.Join(entries.Close(), zipped.Close(), os.WriteFile(archive, packed.Bytes(), 0o644)))
}

func unpack(t *testing.T, archive string) (dir string, kept held) {
	t.Helper()
	dir = t.TempDir()
	zipped, err := gzip.NewReader(bytes.NewReader(read(t, archive)))
	expect.NoError(t, err)
	for entries := tar.NewReader(zipped); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		expect.NoError(t, err)
		if entry.Typeflag == tar.TypeDir {
			expect.NoError(t, os.MkdirAll(filepath.Join(dir, entry.Name), 0o700))
			continue
		}
		content, err := io.ReadAll(entries)
		expect.NoError(t, errors.Join(err, os.WriteFile(filepath.Join(dir, entry.Name), content, 0o600)))
	}
	expect.NoError(t, json.Unmarshal(read(t, filepath.Join(dir, heldFile)), &kept))
	return dir, kept
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	expect.NoError(t, err)
	return content
}

// find returns the files that match a pattern below dir. There must be one.
func find(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("there is no %s in %s (%v)", pattern, dir, err)
	}
	return paths
}
