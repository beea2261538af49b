// Package docpath reads and prints paths into JSON documents.
//
// A path is a series of segments, each after a slash: /address/city. The segment [] stands for every element of an
// array: /items/[]/price. Any name can be written as a JSON string: /"odd/name".
package docpath

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/jsontext"
)

const elementsMarker = "[]"

// Segment is one step of a path: to the property Name or, if Array is set, to every element of an array.
type Segment struct {
	Name  string
	Array bool
}

// Path leads from the root of a document to some of its values. The empty path is the document itself.
type Path []Segment

// Parse reads a path of at least one segment, the first of which names a property. Errors are fault.Invalid.
func Parse(text string) (Path, error) {
	if !strings.HasPrefix(text, "/") {
		return nil, fault.New(fault.Invalid, "path %q must start with a slash, as in /address/city", text)
	}
	var path Path
	for rest := text; rest != ""; {
		segment, after, problem := cutSegment(rest[1:])
		if problem != "" {
			return nil, fault.New(fault.Invalid, "path %q %s", text, problem)
		}
		path, rest = append(path, segment), after
	}
	if path[0].Array {
		return nil, fault.New(fault.Invalid, "path %q must start with a property: a document is not an array", text)
	}
	return path, nil
}

// cutSegment reads the segment that text starts with. The rest is empty or starts with a slash.
func cutSegment(text string) (segment Segment, rest, problem string) {
	if strings.HasPrefix(text, `"`) {
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.Decode(&segment.Name) != nil {
			return segment, "", "has a quoted name that is not a complete JSON string"
		}
		rest = text[decoder.InputOffset():]
		if rest != "" && rest[0] != '/' {
			return segment, "", "needs a slash after the closing quote"
		}
		return segment, rest, ""
	}
	name, _, _ := strings.Cut(text, "/")
	switch name {
	case "":
		return segment, "", `has an empty segment: remove the extra slash, or write /"" for an empty name`
	case elementsMarker:
		return Segment{Array: true}, text[len(name):], ""
	}
	return Segment{Name: name}, text[len(name):], ""
}

// String gives the one canonical spelling of the path, which Parse reads back.
func (p Path) String() string {
	if len(p) == 0 {
		return "/"
	}
	var text strings.Builder
	for _, segment := range p {
		text.WriteByte('/')
		text.WriteString(segment.String())
	}
	return text.String()
}

// String spells the segment, in quotes where the bare name would be misread or invisible.
func (s Segment) String() string {
	if s.Array {
		return elementsMarker
	}
	awkward := func(r rune) bool { return r == '/' || r == '"' || !unicode.IsPrint(r) }
	if s.Name != "" && s.Name != elementsMarker && s.Name == strings.TrimSpace(s.Name) && !strings.ContainsFunc(s.Name, awkward) {
		return s.Name
	}
	quoted, _ := jsontext.Marshal(s.Name) // a string always encodes
	return string(quoted)
}

// Child returns a new path that goes on to the named property.
func (p Path) Child(name string) Path { return append(p[:len(p):len(p)], Segment{Name: name}) }

// Elements returns a new path that goes on to every element of an array.
func (p Path) Elements() Path { return append(p[:len(p):len(p)], Segment{Array: true}) }

// HasArray reports whether the path passes through an array, and so can lead to several values.
func (p Path) HasArray() bool {
	for _, segment := range p {
		if segment.Array {
			return true
		}
	}
	return false
}
