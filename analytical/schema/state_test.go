package schema_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
)

func observe(t *testing.T, state *schema.State, docs ...string) *schema.State {
	t.Helper()
	for _, doc := range docs {
		if err := state.Observe(1, []byte("d"), []byte(doc)); err != nil {
			t.Fatal(err)
		}
	}
	return state
}

func marshal(t *testing.T, v any) []byte {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestStateStopsGrowing(t *testing.T) {
	for name, doc := range map[string]func(i int) string{
		"top level": func(i int) string { return fmt.Sprintf(`{"k%d":1}`, i) },
		"map":       func(i int) string { return fmt.Sprintf(`{"m":[{"k%d":{"a":1,"A":2}}]}`, i) },
		"tree":      func(i int) string { return fmt.Sprintf(`{"m":{"a%d":{"b%d":{"c%d":1}}}}`, i%50, i/50%50, i/2500) },
		"excluded":  func(i int) string { return fmt.Sprintf(`{"out":{"a%d":{"b%d":{"c%d":1}}}}`, i%50, i/50%50, i/2500) },
		"pinned":    func(i int) string { return fmt.Sprintf(`{"pin":{"a%d":{"b%d":1}}}`, i%50, i/50) },
	} {
		state := schema.NewState()
		if _, err := state.Apply(1, schema.Rules{Pins: map[string]string{"/pin": "json"}, Exclude: []string{"/out"}}.Directive()); err != nil {
			t.Fatal(err)
		}
		var halfway uint64
		for i := range 40_000 {
			if observe(t, state, doc(i)); i == 20_000 {
				halfway = state.Revision()
			}
		}
		if size := len(marshal(t, state)); size > 100_000 || state.Revision() != halfway {
			t.Errorf("%s: the state has %d bytes, and went from revision %d to %d", name, size, halfway, state.Revision())
		}
	}
}

func TestOneDocumentOfManySmallObjects(t *testing.T) {
	tree := `{"x":1,"y":1,"z":1}`
	for range 15 {
		tree = `{"l":` + tree + `,"r":` + tree + `}`
	}
	layout := observe(t, schema.NewState(), tree).Layout()
	if layout.Field("l").Type.Kind != schema.JSON || layout.Field("r").Type.Kind != schema.JSON {
		t.Errorf("the layout is %s", marshal(t, layout))
	}
}

func TestLayoutChangesOnlyWithTheColumns(t *testing.T) {
	state := observe(t, schema.NewState(), `{"a":1}`)
	layout, revision, clone := state.Layout(), state.Revision(), state.Clone()
	if observe(t, state, `{"a":2}`, `{"a":null}`).Revision() != revision {
		t.Error("documents that fit changed the state")
	}
	if observe(t, state, `{"a":9007199254740993}`).Layout() != layout || state.Revision() == revision {
		t.Error("a large integer must change the state but not the layout")
	}
	if observe(t, clone, `{"a":0.5}`).Layout().Field("a").Type.Kind != schema.Double || state.Layout() != layout {
		t.Error("a clone is not independent")
	}
}

func TestOddKeysSurviveSaving(t *testing.T) {
	const doc = `{"\ud800":1,"\ud801":1,"\\ud800":1,"":1,"\u0000\"é":1}`
	state, loaded, layout := observe(t, schema.NewState(), doc), new(schema.State), new(schema.Layout)
	if err := errors.Join(json.Unmarshal(marshal(t, state), loaded), json.Unmarshal(marshal(t, state.Layout()), layout)); err != nil {
		t.Fatal(err)
	}
	if observe(t, loaded, doc).Revision() != state.Revision() || layout.Fingerprint() != loaded.Layout().Fingerprint() || len(layout.Fields) != 9 {
		t.Errorf("loaded %s\nsaved %s", marshal(t, loaded), marshal(t, state))
	}
}

func TestNewerAndDamagedFormatsAreRefused(t *testing.T) {
	state := observe(t, schema.NewState(), `{"a":1}`)
	before := marshal(t, state)
	for data, want := range map[string]string{
		`{"version":2,"root":[],"rules":7}`:                        "upgrade Freshet",
		`{"version":1,"rules":{"pins":{"/a":"?"}}}`:                "",
		`{"version":1,"root":{"fields":[null]},"reinfer":"maybe"}`: "",
	} {
		_, applyErr := state.Apply(2, []byte(data))
		for _, err := range []error{applyErr, json.Unmarshal([]byte(data), state), json.Unmarshal([]byte(data), new(schema.Layout))} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gives %v", data, err)
			}
		}
	}
	if state.Observe(2, []byte("d"), []byte(`{"b":1,`)) == nil || !bytes.Equal(marshal(t, state), before) {
		t.Error("refused input changed the state")
	}
}

func TestRules(t *testing.T) {
	rules := schema.Rules{Pins: map[string]string{"/a": "decimal(9,2)"}, Exclude: []string{"/b", "/c"}}
	respelt := schema.Rules{Pins: map[string]string{`/"a"`: "Decimal(9, 2)"}, Exclude: []string{"/c", "/b", "/c"}}
	if !rules.Equal(respelt) || rules.Equal(schema.Rules{Pins: rules.Pins}) || rules.Equal(schema.Rules{Exclude: rules.Exclude}) {
		t.Error("Equal does not compare meanings")
	}
	for _, path := range []string{strings.Repeat("/a", schema.MaxDepth+1), "/a" + strings.Repeat("/[]", schema.MaxLists+1), "/" + strings.Repeat("k", 1025)} {
		if err := (schema.Rules{Pins: map[string]string{path: "json"}}).Validate(); !errors.Is(err, fault.Invalid) {
			t.Errorf("a pin of %s gives %v", path, err)
		}
	}
}
