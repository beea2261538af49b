package work

import (
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/fault"
)

// Spellable reports whether v belongs in a result. Undefined does not, and a number that JSON lacks is a failure.
func Spellable(v value.Value) bool {
	if v.Defined() && !v.Spellable() {
		Fail(fault.New(fault.Invalid, "the query's result holds %s, which JSON cannot; test for it with IS_FINITE_NUMBER", v))
	}
	return v.Defined()
}

// Builder makes an array or an object, and leaves undefined out of it.
type Builder struct {
	meter *Meter
	json  []byte
}

// Array starts an array.
func (m *Meter) Array() Builder { return Builder{m, append(make([]byte, 0, 64), '[')} }

// Object starts an object.
func (m *Meter) Object() Builder { return Builder{m, append(make([]byte, 0, 128), '{')} }

// Add appends an element to an array.
func (b *Builder) Add(v value.Value) {
	if Spellable(v) {
		b.finish(len(b.json), v)
	}
}

// Set appends a property to an object.
func (b *Builder) Set(name string, v value.Value) {
	if Spellable(v) {
		start := len(b.json)
		b.json = append(value.OfString(name).AppendJSON(b.json), ':')
		b.finish(start, v)
	}
}

func (b *Builder) finish(start int, v value.Value) {
	b.json = append(v.AppendJSON(b.json), ',')
	b.meter.grow(len(b.json)-start, len(b.json))
}

// Value ends the building.
func (b *Builder) Value() value.Value {
	if len(b.json) > 1 {
		b.json = b.json[:len(b.json)-1]
	}
	return value.Of(append(b.json, b.json[0]+'}'-'{'))
}

// Set holds distinct values. Its memory counts as Kept until Release.
type Set struct {
	meter *Meter
	keys  map[string]struct{}
	key   []byte
	bytes int
}

// EntryBytes is about what an entry of a map or a list costs beside its contents.
const EntryBytes = 64

// Set makes an empty set.
func (m *Meter) Set() *Set { return &Set{meter: m, keys: map[string]struct{}{}} }

// Has reports whether v was added.
func (s *Set) Has(v value.Value) bool {
	s.meter.Step(4)
	s.meter.Take(v)
	s.key = s.meter.Key(s.key[:0], v)
	_, found := s.keys[string(s.key)]
	return found
}

// Add reports whether v is new.
func (s *Set) Add(v value.Value) bool {
	if s.Has(v) {
		return false
	}
	s.bytes += len(s.key) + EntryBytes
	s.meter.Keep(len(s.key) + EntryBytes)
	s.keys[string(s.key)] = struct{}{}
	return true
}

// Len counts the values.
func (s *Set) Len() int { return len(s.keys) }

// Release gives the memory back.
func (s *Set) Release() { s.meter.Kept -= s.bytes }
