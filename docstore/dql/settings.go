package dql

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/dql/functions"
	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/syntax"
	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
)

const maxComputedProperties = 20

// Settings are the parts of a container's definition that queries depend on. They are immutable.
type Settings struct {
	computed map[string]*computedProperty
	metrics  map[string]string // of vectors, by path
	planar   bool
}

type computedProperty struct {
	text string
	tree *syntax.Select
}

// ParseSettings reads computedProperties, vectorEmbeddingPolicy and geospatialConfig. Errors are fault.Invalid.
func ParseSettings(definition []byte) (*Settings, error) {
	var given struct {
		ComputedProperties    []struct{ Name, Query string }
		VectorEmbeddingPolicy struct {
			VectorEmbeddings []struct{ Path, DistanceFunction string }
		}
		GeospatialConfig struct{ Type string }
	}
	if err := json.Unmarshal(definition, &given); err != nil {
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fault.New(fault.Invalid, "the container's %s cannot be a JSON %s", mistyped.Field, mistyped.Value)
		}
		return nil, fault.New(fault.Invalid, "the container's definition is invalid: %v", err)
	}
	s := &Settings{computed: map[string]*computedProperty{}, metrics: map[string]string{}}
	space := strings.ToLower(given.GeospatialConfig.Type)
	if s.planar = space == "geometry"; !s.planar && space != "geography" && space != "" {
		return nil, fault.New(fault.Invalid, "the type of geospatialConfig is Geography or Geometry, not %.40q", given.GeospatialConfig.Type)
	}
	for _, embedding := range given.VectorEmbeddingPolicy.VectorEmbeddings {
		if err := s.addEmbedding(embedding.Path, embedding.DistanceFunction); err != nil {
			return nil, fault.New(fault.Invalid, "vectorEmbeddingPolicy: %v", err)
		}
	}
	for _, property := range given.ComputedProperties {
		if err := s.addComputed(property.Name, property.Query); err != nil {
			return nil, fault.New(fault.Invalid, "the computed property %.40q: %v", property.Name, err)
		}
	}
	return s, nil
}

func (s *Settings) addEmbedding(text, function string) error {
	path, err := docpath.Parse(text)
	if err != nil {
		return err
	}
	s.metrics[path.String()], err = parseMetric(cmp.Or(function, functions.Cosine))
	return err
}

func (s *Settings) addComputed(name, text string) (err error) {
	switch {
	case len(s.computed) == maxComputedProperties:
		return fmt.Errorf("a container has at most %d", maxComputedProperties)
	case name == "" || name == "id" || document.IsSystemProperty(name) || s.computed[name] != nil:
		return errors.New("it needs a name of its own, which is not id or that of a system property")
	}
	tree, err := syntax.Parse(text)
	if err != nil {
		return err
	}
	if !tree.Value || len(tree.From) != 1 || tree.From[0].Iterate || tree.From[0].Of.Kind != syntax.Alias || tree.Where != nil ||
		tree.Distinct || tree.Limit != nil || len(tree.GroupBy)+len(tree.OrderBy) > 0 || hasAggregate(tree.Projection) {
		return errors.New("its query must have the form SELECT VALUE expression FROM c, with no aggregate")
	}
	defer work.Catch(&err)
	s.computed[name] = &computedProperty{text, tree}
	newCompiler(text, s, maxConditionSteps).computedProperty(s.computed[name])
	return nil
}
