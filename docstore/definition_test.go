package docstore_test

import (
	"strings"
	"testing"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func TestBadSettingsAreRefused(t *testing.T) {
	for member, problem := range map[string]string{
		`"partitionKey":{"paths":["/a"],"version":3}`:                                                        "version is 3",
		`"partitionKey":{"paths":["/a","/b"],"version":1}`:                                                   "version is 1",
		`"indexingPolicy":[]`:                                                                                "indexingPolicy",
		`"indexingPolicy":{"indexingMode":"eager"}`:                                                          "eager",
		`"indexingPolicy":{"includedPaths":[{"path":"/a"}]}`:                                                 "must end in /?",
		`"indexingPolicy":{"excludedPaths":[{"path":"a/*"}]}`:                                                "start with a slash",
		`"indexingPolicy":{"compositeIndexes":[[{"path":"/a"}]]}`:                                            "2 to 8 paths",
		`"indexingPolicy":{"compositeIndexes":[[{"path":"/a"},{"path":"/b/?"}]]}`:                            "cannot end in",
		`"indexingPolicy":{"compositeIndexes":[[{"path":"/a"},{"path":"/b","order":"up"}]]}`:                 `"up"`,
		`"uniqueKeyPolicy":{"uniqueKeys":[{"paths":[]}]}`:                                                    "1 to 16 paths",
		`"uniqueKeyPolicy":{"uniqueKeys":[{"paths":["/a/[]/b"]}]}`:                                           "several values",
		`"uniqueKeyPolicy":{"uniqueKeys":[{"paths":["/_ts"]}]}`:                                              "system property",
		`"uniqueKeyPolicy":{"uniqueKeys":[` + strings.Repeat(`{"paths":["/a"]},`, 10) + `{"paths":["/b"]}]}`: "10 unique keys",
		`"computedProperties":[{"name":"low","query":"SELECT VALUE LOWER("}]`:                                "low",
		`"conflictResolutionPolicy":"mine"`:                                                                  "conflictResolutionPolicy",
	} {
		_, err := docstore.ParseDefinition([]byte(`{"id":"c",` + member + `}`))
		expect.ErrorIs(t, err, fault.Invalid, problem)
	}
}

func TestSettingsAreEchoed(t *testing.T) {
	const given = `{"computedProperties":[{"name":"low","query":"SELECT VALUE LOWER(c.name) FROM c"}],` +
		`"conflictResolutionPolicy":{"mode":"LastWriterWins","conflictResolutionPath":"/_ts"},"geospatialConfig":{"type":"Geography"},"id":"c",` +
		`"indexingPolicy":{"automatic":true,"compositeIndexes":[[{"path":"/a"},{"path":"/b","order":"descending"}]],"excludedPaths":[{"path":"/*"}],` +
		`"includedPaths":[{"path":"/a/?"}],"indexingMode":"consistent","vectorIndexes":[{"path":"/v","type":"flat"}]},` +
		`"partitionKey":{"kind":"Hash","paths":["/k"],"version":2},"uniqueKeyPolicy":{"uniqueKeys":[{"paths":["/b","/a"]}]},` +
		`"vectorEmbeddingPolicy":{"vectorEmbeddings":[{"path":"/v","dataType":"float32","dimensions":3,"distanceFunction":"cosine"}]}}`
	n := newNode(t, docstore.Options{})
	c := n.create(given)
	expect.NoError(t, n.Checkpoint())
	n.crash()
	if got := string(n.fresh(c).Definition.JSON); got != given {
		t.Fatalf("got %s", got)
	}
	expect.ErrorIs(t, n.redefine(c, `{"id":"c","partitionKey":{"paths":["/k"],"version":1}}`, docstore.Guard{}), fault.Invalid, "version 2")
	expect.NoError(t, n.redefine(c, `{"id":"c","partitionKey":{"paths":["/k"],"version":"V2"}}`, docstore.Guard{}))
	expect.NoError(t, n.redefine(c, `{"id":"c","partitionKey":{"paths":["/k"]}}`, docstore.Guard{}))
	if d := n.fresh(c).Definition; d.Key.Version() != 2 || len(d.UniqueKeys) != 1 {
		t.Fatalf("what cannot change has: %s", d.JSON)
	}
}

func TestTheMostPreciseIndexingRuleDecides(t *testing.T) {
	for policy, covered := range map[string]string{
		`null`:                    "/a /a/b /a/b/c /l/[]/x /z",
		`{"indexingMode":"None"}`: "",
		`{"includedPaths":[{"path":"/*"},{"path":"/a/b/?"}],"excludedPaths":[{"path":"/a/*"}]}`:                    "/a/b /l/[]/x /z /_etag",
		`{"includedPaths":[{"path":"/l/[]/x/?"},{"path":"/a/*"}],"excludedPaths":[{"path":"/*"},{"path":"/a/?"}]}`: "/a/b /a/b/c /l/[]/x",
	} {
		d, err := docstore.ParseDefinition([]byte(`{"id":"c","indexingPolicy":` + policy + `}`))
		expect.NoError(t, err)
		var got []string
		for text := range strings.FieldsSeq("/a /a/b /a/b/c /l/[]/x /z /_etag") {
			path, err := docpath.Parse(text)
			if expect.NoError(t, err); d.Indexing.Covers(path) {
				got = append(got, text)
			}
		}
		if strings.Join(got, " ") != covered {
			t.Errorf("%s covers %v; want %s", policy, got, covered)
		}
	}
}
