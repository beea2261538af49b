package docstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	maxCompositePaths = 8

	allPaths = `[{"path":"/*"}]`
	etagPath = `[{"path":"/\"_etag\"/?"}]`
)

// IndexingPolicy says which paths of a container may be indexed.
type IndexingPolicy struct {
	None               bool // the mode is "none"
	Included, Excluded []IndexPath
	Composite          [][]CompositePath
}

// IndexPath names the value at a path (/a/?) or, with Subtree, everything at and below it (/a/*).
type IndexPath struct {
	Path    docpath.Path // empty for the root
	Subtree bool
}

// CompositePath is a part of a composite index.
type CompositePath struct {
	Path       docpath.Path
	Descending bool
}

// Covers reports whether the policy includes a path. The most precise rule that applies decides.
func (p *IndexingPolicy) Covers(path docpath.Path) bool {
	return !p.None && precision(p.Included, path) > precision(p.Excluded, path)
}

// precision is 0 if no rule applies.
func precision(rules []IndexPath, path docpath.Path) (best int) {
	for _, rule := range rules {
		switch depth := len(rule.Path); {
		case depth > len(path) || !slices.Equal(rule.Path, path[:depth]):
		case rule.Subtree:
			best = max(best, 2*depth+1)
		case depth == len(path):
			best = max(best, 2*depth+2)
		}
	}
	return best
}

type policyPath struct{ Path, Order string }

func (d *Definition) readIndexing(all members) error {
	var (
		policy             = members{}
		mode               = "consistent"
		included, excluded []policyPath
		composite          [][]policyPath
	)
	if err := all.decode("indexingPolicy", &policy, `{"includedPaths": [{"path": "/*"}]}`); err != nil {
		return err
	}
	policy.dropNulls()
	err := errors.Join(
		policy.decode("indexingMode", &mode, `"consistent"`), policy.decode("automatic", new(bool), "true"),
		policy.decode("includedPaths", &included, allPaths), policy.decode("excludedPaths", &excluded, etagPath),
		policy.decode("compositeIndexes", &composite, `[[{"path": "/a"}, {"path": "/b", "order": "descending"}]]`),
		policy.decode("spatialIndexes", new([]policyPath), `[{"path": "/location/*"}]`),
		policy.decode("vectorIndexes", new([]policyPath), `[{"path": "/embedding", "type": "flat"}]`),
		policy.decode("fullTextIndexes", new([]policyPath), `[{"path": "/text"}]`))
	if err != nil {
		return err
	}
	if mode = strings.ToLower(mode); mode != "consistent" && mode != "lazy" && mode != "none" {
		return fault.New(fault.Invalid, `"indexingMode" is %.40q, and must be "consistent", "lazy" or "none"`, mode)
	}
	d.Indexing.None = mode == "none"
	policy["indexingMode"] = marshal(mode)
	policy.setDefault("automatic", string(marshal(!d.Indexing.None)))
	if !d.Indexing.None && len(included)+len(excluded) == 0 {
		policy["includedPaths"], policy["excludedPaths"] = []byte(allPaths), []byte(etagPath)
		included, excluded = []policyPath{{Path: "/*"}}, []policyPath{{Path: "/_etag/?"}}
	}
	policy.setDefault("includedPaths", "[]")
	policy.setDefault("excludedPaths", "[]")
	all["indexingPolicy"] = marshal(policy)
	if err := d.Indexing.read(included, excluded, composite); err != nil {
		return fmt.Errorf("indexingPolicy: %w", err)
	}
	return nil
}

func (p *IndexingPolicy) read(included, excluded []policyPath, composite [][]policyPath) (err error) {
	if p.Included, err = parseEach(included, parseIndexPath); err != nil {
		return err
	}
	if p.Excluded, err = parseEach(excluded, parseIndexPath); err != nil {
		return err
	}
	p.Composite, err = parseEach(composite, func(parts []policyPath) ([]CompositePath, error) {
		if len(parts) < 2 || len(parts) > maxCompositePaths {
			return nil, fault.New(fault.Invalid, "a composite index has 2 to %d paths, not %d", maxCompositePaths, len(parts))
		}
		return parseEach(parts, parseCompositePath)
	})
	return err
}

func parseEach[From, To any](all []From, parse func(From) (To, error)) (parsed []To, err error) {
	for _, each := range all {
		next, err := parse(each)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, next)
	}
	return parsed, nil
}

func parseIndexPath(given policyPath) (IndexPath, error) {
	if given.Path == "/" || given.Path == "/*" {
		return IndexPath{Subtree: true}, nil
	}
	if !hasWildcard(given.Path) {
		return IndexPath{}, fault.New(fault.Invalid, "the path %.200q must end in /? for one value, or in /* for everything below it", given.Path)
	}
	path, err := docpath.Parse(given.Path[:len(given.Path)-len("/*")])
	return IndexPath{path, strings.HasSuffix(given.Path, "*")}, err
}

func hasWildcard(path string) bool {
	return strings.HasSuffix(path, "/*") || strings.HasSuffix(path, "/?")
}

func parseCompositePath(given policyPath) (CompositePath, error) {
	order := strings.ToLower(given.Order)
	if order != "" && order != "ascending" && order != "descending" {
		return CompositePath{}, fault.New(fault.Invalid, `the order of %.200q is %.40q, and must be "ascending" or "descending"`, given.Path, given.Order)
	}
	if hasWildcard(given.Path) {
		return CompositePath{}, fault.New(fault.Invalid, "the path %.200q of a composite index names one value, so it cannot end in /? or /*", given.Path)
	}
	path, err := docpath.Parse(given.Path)
	return CompositePath{path, order == "descending"}, err
}
