package records

import (
	"bytes"
	"encoding/json"

	"github.com/freshetdb/freshet/internal/jsontext"
)

// Record is one object of an input, or one piece of it that should have been an object.
type Record struct {
	Line    int64  // where it starts, from 1; 0 in a format without lines
	Object  Object // empty if there is a Problem
	Source  []byte // the text as the input has it; nil if too large to keep
	Problem string // why it cannot be a document, or empty
}

// Sink receives records in order. Its error ends the reading and is returned unchanged.
type Sink func(*Record) error

// Object is a valid, minified JSON object, with the positions of its properties.
type Object struct {
	JSON    []byte
	members []member
}

// A member's quoted name is JSON[start:colon], and its value is JSON[colon+1:end].
type member struct {
	start, colon, end int
	escaped           bool // the name holds a backslash
}

// Len returns the number of properties, repeated names included.
func (o Object) Len() int { return len(o.members) }

// Name returns the decoded name of property i.
func (o Object) Name(i int) []byte {
	m := &o.members[i]
	if m.escaped {
		return Text(o.JSON[m.start:m.colon])
	}
	return o.JSON[m.start+1 : m.colon-1]
}

// Value returns the JSON of property i.
func (o Object) Value(i int) []byte { return o.JSON[o.members[i].colon+1 : o.members[i].end] }

// Property returns property i as written: name, colon and value.
func (o Object) Property(i int) []byte { return o.JSON[o.members[i].start:o.members[i].end] }

// Get returns the JSON at a path of names, or nil. Of repeated names the last wins.
func (o Object) Get(path ...string) []byte {
	for i := len(o.members) - 1; i >= 0; i-- {
		if string(o.Name(i)) != path[0] {
			continue
		}
		if len(path) == 1 {
			return o.Value(i)
		}
		return new(Parser).Record(0, o.Value(i)).Object.Get(path[1:]...)
	}
	return nil
}

// Text decodes a valid JSON string. The result may share its memory.
func Text(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // a valid string always decodes
	return []byte(text)
}

// AppendString appends valid UTF-8 text as a JSON string.
func AppendString(dst, text []byte) []byte {
	if end, _ := plainRun(text, 0); end == len(text) {
		return append(append(append(dst, '"'), text...), '"')
	}
	return jsontext.AppendString(dst, text)
}
