package docstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/freshetdb/freshet/docstore/secondary"
	"github.com/freshetdb/freshet/internal/docpath"
)

// minPrebuilt is from how many documents on the indexes that a policy names are built before a query asks for them.
const minPrebuilt = 1000

func (s *Store) openIndexes() {
	s.indexes.Store(secondary.New(s.path(indexesDir), secondary.Options{Logger: s.options.Logger, MemoryBytes: s.options.IndexMemoryBytes}))
}

func (s *Store) indexed(c *Container) secondary.Container {
	return secondary.Container{
		ID: c.ID, Epoch: c.Epoch, Name: c.String(), Key: c.Definition.Key, Feed: c.Feed,
		Position: func() uint64 { return s.View().Position(c.ID) },
		Changed:  func(after uint64) <-chan struct{} { return s.Changed(c.ID, after) },
	}
}

// CompositeIndexes returns those of the policy.
func (d *Definition) CompositeIndexes() (specs []secondary.Spec) {
	for _, parts := range d.Indexing.Composite {
		spec := make(secondary.Spec, len(parts))
		for i, part := range parts {
			spec[i] = secondary.Column{Path: part.Path, Descending: part.Descending}
		}
		if !d.Indexing.None && spec.Possible() {
			specs = append(specs, spec.Ascending())
		}
	}
	return specs
}

func (d *Definition) namedIndexes() []secondary.Spec {
	specs := d.CompositeIndexes()
	for _, rule := range d.Indexing.Included {
		if spec := (secondary.Spec{{Path: rule.Path}}); !rule.Subtree && d.AllowsIndex(spec) {
			specs = append(specs, spec)
		}
	}
	return specs
}

// AllowsIndex reports whether the container may have such an index. The id, the time and the partition key are
// allowed under any policy.
func (d *Definition) AllowsIndex(spec secondary.Spec) bool {
	barred := func(c secondary.Column) bool {
		always := len(c.Path) == 0 || len(c.Path) == 1 && (c.Path[0].Name == "id" || c.Path[0].Name == "_ts")
		return !always && !d.Indexing.Covers(c.Path) &&
			!slices.ContainsFunc(d.Key.Paths(), func(path docpath.Path) bool { return slices.Equal(path, c.Path) })
	}
	return spec.Possible() && (!slices.ContainsFunc(spec, barred) || slices.ContainsFunc(d.CompositeIndexes(), spec.Equal))
}

// TendIndexes brings this node's secondary indexes in line with the containers and their policies.
func (s *Store) TendIndexes() error {
	return s.indexes.Load().Tend(func() map[uint64]secondary.Policy {
		v, policies := s.View(), map[uint64]secondary.Policy{}
		for _, c := range v.Containers() {
			policy := secondary.Policy{Container: s.indexed(c), Allows: c.Definition.AllowsIndex}
			if v.Progress(c.ID).Documents >= minPrebuilt {
				policy.Named = c.Definition.namedIndexes()
			}
			policies[c.ID] = policy
		}
		return policies
	}, s.options.Clock())
}

// BuildIndexes starts the indexes that this node lacks, and waits until they are usable or have failed.
// If ctx ends first, they go on being built.
func (s *Store) BuildIndexes(ctx context.Context, containerID uint64, specs []secondary.Spec) error {
	indexes := s.indexes.Load()
	c, err := s.View().ContainerByID(containerID)
	if err != nil {
		return err
	}
	built := make([]<-chan struct{}, len(specs))
	for i, spec := range specs {
		if built[i], err = indexes.Want(s.indexed(c), spec); err != nil {
			return err
		}
	}
	for _, done := range built {
		select {
		case <-done:
			continue
		default: // so that an index that is there counts even if ctx has ended
		}
		select {
		case <-done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// eraseIndexes follows the erasure from the feeds, from which the indexes are built again.
func (s *Store) eraseIndexes(purges []Purge) error {
	for _, p := range purges {
		if err := s.indexes.Load().Erase(p.ContainerID); err != nil {
			return fmt.Errorf("erase from the secondary indexes: %w", err)
		}
	}
	return nil
}
