package importer_test

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestATakenUniqueKeyIsNotMistakenForATakenID(t *testing.T) {
	f := start(t)
	definition := map[string]json.RawMessage{
		"id": []byte(`"c"`), "partitionKey": []byte(`{"paths":["/k"]}`), "uniqueKeyPolicy": []byte(`{"uniqueKeys":[{"paths":["/n"]}]}`),
	}
	if err := f.container("c").Create(t.Context(), definition); err != nil {
		t.Fatal(err)
	}
	_, err := run(t.Context(), f.container("c"), options{Files: f.file("a", `{"id":"1","k":0,"n":1}`+"\n"+`{"id":"2","k":0,"n":1}`)})
	if err == nil || !strings.Contains(err.Error(), "the same values at /n") || strings.Contains(err.Error(), "--upsert") {
		t.Fatalf("got %v", err)
	}
	f.want("c", `{"id":"1","k":0,"n":1}`)
}
