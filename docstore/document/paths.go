package document

import "github.com/freshetdb/freshet/internal/docpath"

// Paths returns the path of each level.
func (spec KeySpec) Paths() []docpath.Path {
	paths := make([]docpath.Path, len(spec.paths))
	for i, names := range spec.paths {
		for _, name := range names {
			paths[i] = paths[i].Child(name)
		}
	}
	return paths
}
