package find

import (
	"slices"
	"strings"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/docpath"
)

// maxLookups bounds the combinations of keys and ids that a filter is turned into.
const maxLookups = 10_000

// partitions is where the store's own index is to look.
type partitions struct {
	keys  []docstore.PartitionKey // whole, or first levels; the empty key is the whole container
	whole bool
	ids   []string       // under each key; nil for all
	paths []docpath.Path // on which the filter needs no other index
}

func (p *partitions) narrows() bool { return len(p.keys) != 1 || p.keys[0] != "" }

// single reports whether they are everything under one whole key.
func (p *partitions) single() bool { return p.whole && len(p.keys) == 1 && p.ids == nil }

// findPartitions takes the keys from the request's scope, or from the filter if that says more.
func (e *execution) findPartitions(terms []dql.Condition) partitions {
	spec, scoped := e.reader.Container.Definition.Key, e.request.Scope.Key
	paths := spec.Paths()
	p := partitions{keys: []docstore.PartitionKey{scoped}, whole: scoped != "" && e.plan.keyPrefix == string(scoped)}
	if p.whole {
		p.paths = paths
	} else if keys, levels := e.keysOf(terms, paths); levels > 0 && !slices.ContainsFunc(keys, e.widerThanScope) {
		p = partitions{keys: keys, whole: levels == len(paths), paths: paths[:levels]}
		p.keys = slices.DeleteFunc(keys, func(key docstore.PartitionKey) bool { return !strings.HasPrefix(spec.Prefix(key), e.plan.keyPrefix) })
	}
	if ids := valuesOf(terms, docpath.Path{{Name: "id"}}); p.whole && ids != nil && len(ids)*len(p.keys) <= maxLookups {
		p.ids = []string{}
		for _, id := range ids {
			if id.Kind() == value.String && id.Str() != "" {
				p.ids = append(p.ids, id.Str())
			}
		}
	}
	return p
}

func (e *execution) widerThanScope(key docstore.PartitionKey) bool {
	prefix := e.reader.Container.Definition.Key.Prefix(key)
	return prefix != e.plan.keyPrefix && strings.HasPrefix(e.plan.keyPrefix, prefix)
}

// keysOf returns the keys that the filter allows, to as many levels as it fixes. A number is left to a secondary
// index, because a key is an exact decimal while the language compares floats.
func (e *execution) keysOf(terms []dql.Condition, paths []docpath.Path) (keys []docstore.PartitionKey, levels int) {
	texts := []string{""}
	for _, path := range paths {
		values := valuesOf(terms, path)
		unfit := func(v value.Value) bool {
			return v.Kind() != value.String && v.Kind() != value.Bool && v.Kind() != value.Null
		}
		if values == nil || len(values)*len(texts) > maxLookups || slices.ContainsFunc(values, unfit) {
			break
		}
		var longer []string
		for _, text := range texts {
			for _, v := range values {
				longer = append(longer, string(v.AppendJSON([]byte(text+","))))
			}
		}
		texts, levels = longer, levels+1
	}
	if levels == 0 {
		return nil, 0
	}
	for _, text := range texts {
		key, err := e.reader.Container.Definition.Key.ParsePrefix("[" + text[1:] + "]")
		if err != nil {
			return nil, 0
		}
		keys = append(keys, key)
	}
	return keys, levels
}

func valuesOf(terms []dql.Condition, path docpath.Path) []value.Value {
	if term := termOn(terms, path); term != nil {
		return term.Values
	}
	return nil
}

// under selects the partitions' documents without counting them.
func (e *execution) under(p *partitions) *selection {
	spec, ids := e.reader.Container.Definition.Key, p.ids
	if ids == nil {
		ids = []string{""}
	}
	return &selection{size: e.reader.Documents, each: func(yield func(ref) bool) error {
		for _, prefix := range p.keys {
			for _, id := range ids {
				for key, r := range e.reader.Refs(prefix, id) {
					if spec.InRange(e.request.Scope, key) && !yield(r) {
						return nil
					}
				}
			}
		}
		return e.ctx.Err()
	}}
}

// upTo returns s with its true size, or nil if that is above limit.
func upTo(s *selection, limit int64) (*selection, error) {
	var refs []ref
	var size int64
	err := s.each(func(r ref) bool {
		if size++; size <= maxListed {
			refs = append(refs, r)
		}
		return size <= limit
	})
	switch {
	case size > limit:
		return nil, err
	case size > maxListed:
		return &selection{size: size, each: s.each}, err
	}
	return listed(refs), err
}
