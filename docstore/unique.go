package docstore

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/docstore/internal/wire"
	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	maxUniqueKeys     = 10
	maxUniqueKeyPaths = 16
)

// UniqueKey is paths whose values, taken together, no two documents with the same partition key share.
type UniqueKey []docpath.Path

func (k UniqueKey) String() string {
	texts := make([]string, len(k))
	for i, path := range k {
		texts[i] = path.String()
	}
	return strings.Join(texts, ", ")
}

// readUniqueKeys sorts the keys and their paths, so that the order in which a definition lists them means nothing.
func (d *Definition) readUniqueKeys(all members) (err error) {
	type listed struct{ Paths []string }
	var policy struct{ UniqueKeys []listed }
	if err := all.decode("uniqueKeyPolicy", &policy, `{"uniqueKeys": [{"paths": ["/email"]}]}`); err != nil {
		return err
	}
	if len(policy.UniqueKeys) > maxUniqueKeys {
		return fault.New(fault.Invalid, "a container may have %d unique keys, not %d", maxUniqueKeys, len(policy.UniqueKeys))
	}
	d.UniqueKeys, err = parseEach(policy.UniqueKeys, func(key listed) (UniqueKey, error) {
		if len(key.Paths) == 0 || len(key.Paths) > maxUniqueKeyPaths {
			return nil, fault.New(fault.Invalid, "a unique key has 1 to %d paths, not %d", maxUniqueKeyPaths, len(key.Paths))
		}
		paths, err := parseEach(key.Paths, parseUniquePath)
		slices.SortFunc(paths, compareTexts)
		return paths, err
	})
	if err != nil {
		return fmt.Errorf("uniqueKeyPolicy: %w", err)
	}
	slices.SortFunc(d.UniqueKeys, compareTexts)
	return nil
}

func compareTexts[T fmt.Stringer](a, b T) int { return strings.Compare(a.String(), b.String()) }

func parseUniquePath(text string) (docpath.Path, error) {
	path, err := docpath.Parse(text)
	switch {
	case err != nil:
	case path.HasArray() || hasWildcard(text):
		err = fault.New(fault.Invalid, "the path %.200q can lead to several values, and must lead to one", text)
	case document.IsSystemProperty(path[0].Name):
		err = fault.New(fault.Invalid, "the system property %s cannot be part of a unique key", path[0].Name)
	}
	return path, err
}

// claimsOf returns the index keys that a document holds, one for each of the container's unique keys.
func (c *Container) claimsOf(key documentKey, body []byte) []string {
	partitionKey, _ := key.identity().split()
	claims := make([]string, len(c.Definition.UniqueKeys))
	for i, unique := range c.Definition.UniqueKeys {
		values := wire.AppendText([]byte{byte(i)}, partitionKey)
		for _, path := range unique {
			value.Extract(body, path, func(v value.Value) {
				if v.Kind() == value.Undefined {
					v = value.Of([]byte("null"))
				}
				values = v.AppendKey(values)
			})
		}
		hash := sha256.Sum256(values)
		claims[i] = string(append(keyPrefix(nil, c.ID, uniqueKeys), hash[:]...))
	}
	return claims
}

// claim moves a document's unique keys from its old version to the body that is about to replace it. It returns 0, or
// a failure after which the transaction must be rolled back.
func (t *transaction) claim(key documentKey, old entry, body []byte) verdict {
	if len(t.container.Definition.UniqueKeys) == 0 {
		return 0
	}
	t.release(key, old)
	for i, claim := range t.container.claimsOf(key, body) {
		// A holder that has expired lets go as its end is logged.
		if holder := identity(t.batch.Get(claim)); holder != "" && t.current(holder.in(t.container.ID)).live() {
			return failedUniqueKey + verdict(i)
		}
		t.batch.Set(claim, string(key.identity()))
	}
	return 0
}

// release frees the unique keys of a version that is about to be superseded. An archived row has none.
func (t *transaction) release(key documentKey, old entry) {
	if len(t.container.Definition.UniqueKeys) > 0 && old.live() {
		for _, claim := range t.container.claimsOf(key, t.body(old.seq)) {
			t.batch.Delete(claim)
		}
	}
}

// uniqueKeyFailure names the key, unless the container has been forgotten and is nil.
func (s *step) uniqueKeyFailure(c *Container) error {
	paths := "a unique key"
	if i := int(s.verdict - failedUniqueKey); c != nil && i < len(c.Definition.UniqueKeys) {
		paths = c.Definition.UniqueKeys[i].String()
	}
	return fault.New(fault.Conflict, "%s: another document with the partition key %s has the same values at %s", document.UniqueKeyViolation, s.key, paths)
}
