package schema

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/freshetdb/freshet/analytical/schema/tape"
)

// The limits past which values are kept as JSON text, and not in columns of their own.
const (
	MaxKeys     = 256  // distinct keys of a nested object
	MaxLeaves   = 1000 // leaf columns of a container, apart from those that every container has
	MaxDepth    = 32   // segments in the path of a column
	MaxLists    = 8    // arrays in the path of a column; the time DuckDB takes to open a file doubles with each
	MaxKeyBytes = 1024 // length of a key
)

// State is what a container's changes so far say about its columns. Make one with NewState, or by unmarshalling.
type State struct {
	root     *node
	rules    Rules
	ruleTree *rule
	revision uint64

	layout  atomic.Pointer[revisedLayout]
	scratch tape.Tape
}

type revisedLayout struct {
	layout   *Layout
	revision uint64
}

// NewState returns the state of a container with no changes.
func NewState() *State { return &State{root: &node{}} }

// Clone returns an independent copy.
func (s *State) Clone() *State {
	c := &State{root: s.root.clone(), rules: s.rules, ruleTree: s.ruleTree, revision: s.revision}
	c.layout.Store(s.layout.Load())
	return c
}

// Revision grows whenever the state changes, which few documents make it do. It is saved with the state.
func (s *State) Revision() uint64 { return s.revision }

// Observe folds in one version of a document. It fails, and changes nothing, only if doc is not a JSON object.
func (s *State) Observe(seq uint64, id, doc []byte) error {
	if err := s.scratch.Parse(doc); err != nil {
		return fmt.Errorf("infer columns from document %q (seq %d): %w", id, seq, err)
	}
	o := observer{doc: &s.scratch, seq: seq, id: id}
	o.members(s.root, tape.Root, nesting{})
	if o.changed {
		s.settle(o.cause(), o.newAtTop)
	}
	return nil
}

// Apply folds in a directive. If it asks to infer again, the state keeps only its rules and suffixes, reinfer is true,
// and the caller must Observe every document that is live (or archived) at seq, in order of seq, before going on.
func (s *State) Apply(seq uint64, record []byte) (reinfer bool, err error) {
	var d directive
	if err := decode("schema directive", record, &d); err != nil {
		return false, err
	}
	if d.Rules != nil {
		rules, tree, err := d.Rules.compile()
		if err != nil {
			return false, fmt.Errorf("apply schema directive: %w", err)
		}
		s.rules, s.ruleTree = rules, tree
	}
	if d.Reinfer {
		s.root.forget()
	}
	s.settle(Cause{Seq: seq}, nil)
	return d.Reinfer, nil
}

// Scrub removes a purged document's id, given as its SHA-256, from the causes of notes.
func (s *State) Scrub(idHash []byte) {
	s.root.each(func(n *node) {
		for i := range n.Notes {
			id := &n.Notes[i].ID
			if hash := sha256.Sum256([]byte(*id)); *id != "" && slices.Equal(hash[:], idHash) {
				*id = ""
				s.revision++
			}
		}
	})
}

// Layout returns the columns that hold all documents so far. The pointer stays the same while they do.
func (s *State) Layout() *Layout {
	cached := s.layout.Load()
	if cached != nil && cached.revision == s.revision {
		return cached.layout
	}
	layout := buildLayout(s.root, s.ruleTree)
	if cached != nil && cached.layout.Fingerprint() == layout.Fingerprint() {
		layout = cached.layout
	}
	if !s.layout.CompareAndSwap(cached, &revisedLayout{layout, s.revision}) {
		return s.layout.Load().layout
	}
	return layout
}

type storedState struct {
	Version  int    `json:"version"`
	Revision uint64 `json:"revision"`
	Rules    Rules  `json:"rules"`
	Root     *node  `json:"root"`
}

// MarshalJSON implements json.Marshaler. Equal states give equal bytes.
func (s *State) MarshalJSON() ([]byte, error) {
	return mustMarshal(storedState{formatVersion, s.revision, s.rules, s.root}), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *State) UnmarshalJSON(data []byte) error {
	var stored storedState
	if err := decode("schema state", data, &stored); err != nil {
		return err
	}
	rules, tree, err := stored.Rules.compile()
	if err != nil {
		return fmt.Errorf("read schema state: %w", err)
	}
	if !stored.Root.complete() {
		return errors.New("read schema state: a path's entry is missing")
	}
	s.root, s.rules, s.ruleTree, s.revision = stored.Root.clone(), rules, tree, stored.Revision
	s.layout.Store(nil)
	return nil
}

// complete reports whether a decoded tree has no hole.
func (n *node) complete() bool {
	if n == nil || n.Element == nil && n.inferred().Kind == List {
		return false
	}
	return !slices.ContainsFunc(n.Fields, func(field *node) bool { return !field.complete() }) &&
		(n.Element == nil || n.Element.complete())
}
