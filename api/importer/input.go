package importer

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/freshetdb/freshet/internal/fault"
)

// input is a file or standard input.
type input struct {
	name     string
	path     string      // absolute; empty for standard input
	info     os.FileInfo // nil if unknown
	seed     uint64      // of its generated ids
	encoding encoding.Encoding

	source   io.Reader
	size     atomic.Int64 // 0 if the bytes read are no measure of progress
	consumed atomic.Int64
}

// listInputs finds every input before any is read.
func listInputs(options Options) ([]*input, error) {
	charset := encoding.Nop
	if options.Encoding != "" {
		named, err := htmlindex.Get(options.Encoding)
		if err != nil {
			return nil, fault.New(fault.Invalid, "--encoding %q is unknown; use a name such as windows-1252, latin2, shift_jis, gbk or utf-16le", options.Encoding)
		}
		if named != unicode.UTF8 { // whose decoder would replace what is invalid
			charset = named
		}
	}
	var inputs []*input
	namesakes := map[string][]*input{}
	for _, name := range options.Files {
		in, err := findInput(name, options.Stdin)
		if err != nil {
			return nil, err
		}
		in.encoding = charset
		base := in.tail(1)
		if !slices.ContainsFunc(namesakes[base], func(other *input) bool { return other.path == in.path }) {
			inputs, namesakes[base] = append(inputs, in), append(namesakes[base], in)
		}
	}
	for _, group := range namesakes {
		seedInputs(group)
	}
	return inputs, nil
}

func findInput(name string, stdin io.Reader) (*input, error) {
	if name == "-" {
		in := &input{name: "standard input"}
		if file, ok := stdin.(*os.File); ok {
			in.info, _ = file.Stat() // only for progress, and to keep --rejects off it
		}
		return in, nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, fault.New(fault.Invalid, "cannot read %s: %v", name, errors.Unwrap(err))
	}
	if info.IsDir() {
		return nil, fault.New(fault.Invalid, "%s is a folder; name its files, as in %s", name, filepath.Join(name, "*.json"))
	}
	path, err := filepath.Abs(name)
	return &input{name: name, path: path, info: info}, err
}

// tail returns the last parts of the path. Compressing a file does not change it.
func (in *input) tail(parts int) string {
	all := strings.Split(strings.TrimSuffix(filepath.ToSlash(in.path), ".gz"), "/")
	return strings.Join(all[max(0, len(all)-parts):], "/")
}

// seedInputs seeds the ids of files that share a base name with as many folders as tell them apart. Otherwise
// equal rows of day=1/part-0 and day=2/part-0 would become one document.
func seedInputs(group []*input) {
	for parts, previous := 1, 0; ; parts++ {
		seeds, length := map[uint64]bool{}, 0
		for _, in := range group {
			tail := in.tail(parts)
			in.seed, length = xxh3.HashString(tail), length+len(tail)
			seeds[in.seed] = true
		}
		if len(seeds) == len(group) || length == previous {
			return
		}
		previous = length
	}
}

func (in *input) Read(p []byte) (int, error) {
	n, err := in.source.Read(p)
	in.consumed.Add(int64(n))
	return n, err
}
