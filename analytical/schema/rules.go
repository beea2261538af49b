package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
)

// MaxRules is how many pins and exclusions a container may have together.
const MaxRules = 500

// Rules are the user's say in a container's columns, as the container's definition spells them.
type Rules struct {
	Pins    map[string]string `json:"pins,omitempty"`    // path to type
	Exclude []string          `json:"exclude,omitempty"` // paths that get no column
}

// Validate returns a fault.Invalid that names the first wrong rule, if there is one.
func (r Rules) Validate() error {
	_, _, err := r.compile()
	return err
}

// Equal reports whether valid rules mean the same, however they are spelt.
func (r Rules) Equal(other Rules) bool {
	a, _, errA := r.compile()
	b, _, errB := other.compile()
	return errA == nil && errB == nil && maps.Equal(a.Pins, b.Pins) && slices.Equal(a.Exclude, b.Exclude)
}

// Directive returns the feed record that replaces a container's rules with r, which must be valid.
func (r Rules) Directive() []byte { return mustMarshal(directive{Version: formatVersion, Rules: &r}) }

// ReinferDirective returns the feed record that has a container's types inferred again from its live documents.
func ReinferDirective() []byte { return mustMarshal(directive{Version: formatVersion, Reinfer: true}) }

type directive struct {
	Version int    `json:"version"`
	Rules   *Rules `json:"rules,omitempty"`
	Reinfer bool   `json:"reinfer,omitempty"`
}

// rule is a node of the tree that the rules' paths span. A nil rule has no rule at or below it.
type rule struct {
	pin      Type // Struct or List above a pinned path, Null where nothing is pinned
	excluded bool
	path     string // of some rule at or below, for messages
	keys     []Key  // of fields, in a fixed order
	fields   map[Key]*rule
	element  *rule
}

func (r *rule) field(key Key) *rule {
	if r == nil {
		return nil
	}
	return r.fields[key]
}

func (r *rule) elements() *rule {
	if r == nil {
		return nil
	}
	return r.element
}

// pinned returns the kind that pins demand here, or Null.
func (r *rule) pinned() Kind {
	if r == nil {
		return Null
	}
	return r.pin.Kind
}

func (r *rule) pinsBelow() bool { return r.pinned() == Struct || r.pinned() == List }

func (r *rule) excludes() bool { return r != nil && r.excluded }

// compile returns the rules in their canonical spelling, and their tree.
func (r Rules) compile() (Rules, *rule, error) {
	if count := len(r.Pins) + len(r.Exclude); count > MaxRules {
		return Rules{}, nil, fault.New(fault.Invalid, "%d pins and exclusions are too many: the limit is %d", count, MaxRules)
	}
	canonical, root := Rules{Pins: map[string]string{}}, &rule{}
	for _, text := range slices.Sorted(maps.Keys(r.Pins)) {
		pin, err := ParsePin(r.Pins[text])
		var path string
		if err == nil {
			path, err = root.add(text, rule{pin: pin})
		}
		if err != nil {
			return Rules{}, nil, fmt.Errorf("cannot pin %s: %w", text, err)
		}
		canonical.Pins[path] = pin.String()
	}
	for _, text := range r.Exclude {
		path, err := root.add(text, rule{excluded: true})
		if err != nil {
			return Rules{}, nil, fmt.Errorf("cannot exclude %s: %w", text, err)
		}
		canonical.Exclude = append(canonical.Exclude, path)
	}
	slices.Sort(canonical.Exclude)
	canonical.Exclude = slices.Compact(canonical.Exclude)
	return canonical, root, nil
}

// add puts a rule at the end of a path, and returns the path's canonical spelling.
func (r *rule) add(text string, end rule) (string, error) {
	path, err := parseRulePath(text)
	if err != nil {
		return "", err
	}
	if end.excluded && path[len(path)-1].Array {
		return "", fault.New(fault.Invalid, "exclude the array itself, or a property of its elements")
	}
	end.path = path.String()
	for _, segment := range path {
		if r.excluded || r.pinned() != Null && !r.pinsBelow() {
			return "", fault.New(fault.Invalid, "it lies inside %s, which has a rule of its own; keep one of them", r.path)
		}
		container := Struct
		if segment.Array {
			container = List
		}
		if r.pinsBelow() && r.pinned() != container {
			return "", fault.New(fault.Invalid, "it disagrees with the pin of %s on what is an array and what an object", r.path)
		}
		if !end.excluded {
			r.pin.Kind = container
		}
		r = r.step(segment, end.path)
	}
	isNew := r.pinned() == Null && !r.excluded && r.fields == nil && r.element == nil
	if !isNew && (r.pin != end.pin || r.excluded != end.excluded) {
		return "", fault.New(fault.Invalid, "it overlaps the rule for %s; keep one of them", r.path)
	}
	*r = end
	return end.path, nil
}

func (r *rule) step(segment docpath.Segment, path string) *rule {
	if segment.Array {
		if r.element == nil {
			r.element = &rule{path: path}
		}
		return r.element
	}
	key := Key(segment.Name)
	if r.fields == nil {
		r.fields = map[Key]*rule{}
	}
	if r.fields[key] == nil {
		r.fields[key] = &rule{path: path}
		at, _ := slices.BinarySearch(r.keys, key)
		r.keys = slices.Insert(r.keys, at, key)
	}
	return r.fields[key]
}

func parseRulePath(text string) (docpath.Path, error) {
	path, err := docpath.Parse(text)
	switch {
	case err != nil:
		return nil, err
	case path[0].Name == IDColumn || path[0].Name == TimeColumn:
		return nil, fault.New(fault.Invalid, "the column %s is always there, and its type is fixed", path[0].Name)
	case len(path) > MaxDepth:
		return nil, fault.New(fault.Invalid, "columns nest at most %d levels deep", MaxDepth)
	case len(slices.DeleteFunc(slices.Clone(path), func(s docpath.Segment) bool { return !s.Array })) > MaxLists:
		return nil, fault.New(fault.Invalid, "lists nest at most %d deep", MaxLists)
	case slices.ContainsFunc(path, func(s docpath.Segment) bool { return len(s.Name) > MaxKeyBytes }):
		return nil, fault.New(fault.Invalid, "a column's name is at most %d bytes long", MaxKeyBytes)
	}
	return path, nil
}

// formatVersion is that of directives, states and layouts.
const formatVersion = 1

// decode reads a stored format, and refuses a newer one before looking further.
func decode(what string, data []byte, into any) error {
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return fmt.Errorf("read %s: %w", what, err)
	}
	if header.Version != formatVersion {
		return fmt.Errorf("read %s: it has format version %d and this Freshet reads version %d; upgrade Freshet", what, header.Version, formatVersion)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("read %s: %w", what, err)
	}
	return nil
}

// mustMarshal encodes one of this package's formats, none of which holds anything that JSON cannot.
func mustMarshal(format any) []byte {
	data, err := json.Marshal(format)
	if err != nil {
		panic(err)
	}
	return data
}
