package records

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/shellword"
)

const (
	maxDocument     = 2 << 20
	maxWrapperDepth = 6
	// An object of this many objects, and of nothing else, is taken for records under their names.
	minNamedRecords = 10
)

// checkWrapper looks at the first object without reading it. It refuses one that seems to wrap the records:
// it holds a collection of objects, and is too large for a document, or is alone and has no id. When a Path is
// given, it returns a hint for the case that the path is wrong.
func (r *reader) checkWrapper() (hint string, err error) {
	end, err := r.parse()
	if len(r.Path) > 0 {
		if path := largestCollection(r.rest); path != "" {
			hint = "; try --records " + path
		}
		return hint, nil
	}
	if r.Path != nil || err != nil && !errors.Is(err, errTooLarge) {
		return "", nil
	}
	if err == nil {
		if object := r.parser.finish(0, r.rest[:end]).Object; len(object.JSON) <= maxDocument {
			if object.Get("id") != nil || len(r.ID) > 0 && object.Get(r.ID...) != nil || !r.endsAt(end) {
				return "", nil
			}
		}
	} else {
		end = len(r.rest)
	}
	if path := largestCollection(r.rest[:end]); path != "" {
		return "", fault.New(fault.Invalid, "the file looks like a wrapper around its records: "+
			"to import them, add --records %s; to import the outer object as one document, add --records /", path)
	}
	return "", nil
}

// endsAt reports whether only space follows the offset.
func (r *reader) endsAt(offset int) bool {
	for len(bytes.TrimSpace(r.rest[offset:])) == 0 {
		if !r.more() {
			return true
		}
	}
	return false
}

// largestCollection returns, as a shell word, the path of the longest array or object of objects that properties
// lead to in an object, which may be cut short. It returns "" if there is none.
func largestCollection(object []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(object))
	var best docpath.Path
	var bestSize int64
	valueAt := func(offset int64) []byte { return bytes.TrimLeft(object[offset:], ": \t\r\n") }
	var walk func(path docpath.Path) error
	walk = func(path docpath.Path) error {
		start := decoder.InputOffset()
		value := valueAt(start)
		if bytes.HasPrefix(value, []byte("{")) && len(path) < maxWrapperDepth {
			properties, objects := 0, 0
			err := walkProperties(decoder, func(name string) error {
				if properties++; bytes.HasPrefix(valueAt(decoder.InputOffset()), []byte("{")) {
					objects++
				}
				return walk(path.Child(name))
			})
			if size := decoder.InputOffset() - start; objects == properties && objects >= minNamedRecords && size > bestSize {
				best, bestSize = path.Child(everyName), size
			}
			return err
		}
		err := decoder.Decode(new(json.RawMessage))
		size := decoder.InputOffset() - start
		if err != nil {
			size = int64(len(value))
		}
		if elements, ok := bytes.CutPrefix(value, []byte("[")); ok && size > bestSize && bytes.HasPrefix(bytes.TrimLeft(elements, " \t\r\n"), []byte("{")) {
			best, bestSize = path, size
		}
		return err
	}
	_ = walk(nil) // an error is where the text was cut
	if best == nil {
		return ""
	}
	return shellword.Quote(best.String())
}

func walkProperties(decoder *json.Decoder, value func(name string) error) error {
	_, err := decoder.Token()
	for err == nil {
		var token json.Token
		token, err = decoder.Token()
		name, ok := token.(string)
		if !ok {
			break
		}
		err = value(name)
	}
	return err
}
