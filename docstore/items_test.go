package docstore_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/index"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func patchOf(id, body string) docstore.Operation {
	return docstore.Operation{Kind: docstore.Patch, ID: id, Body: []byte(body)}
}

func TestDeletingByKeyGoesInStepsAndSparesLaterWrites(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c","partitionKey":{"paths":["/k"]}}`)
	var operations []docstore.Operation
	for i := range 1200 {
		operations = append(operations, op(docstore.Create, fmt.Sprintf(`{"id":"d%04d","k":1}`, i)))
	}
	n.write(c, docstore.Independent, operations...)
	n.upsert(c, `{"id":"other","k":10}`)

	step := n.apply((&docstore.KeyDeletion{ContainerID: c.ID, Key: "[1]"}).Command()).Rest
	if left := n.View().Progress(c.ID).Documents; step == nil || left != 701 {
		t.Fatalf("the first step left %d documents", left)
	}
	n.upsert(c, `{"id":"d0000","k":1}`, `{"id":"d1100","k":1}`, `{"id":"new","k":1}`)
	n.crash()
	for step != nil {
		step = n.apply(step.Command()).Rest
	}
	n.wantIDs(c, "other d0000 d1100 new")
	expect.NoError(t, n.Check())
}

func TestDeletingByKeyTakesArchivedRowsOnlyIfAsked(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c","defaultTtl":1,"analyticalStorageTtl":-1}`)
	n.upsert(c, `{"id":"a"}`)
	n.now.Add(second)
	for i, archived := range []bool{false, true} {
		expect.NoError(t, n.apply((&docstore.KeyDeletion{ContainerID: c.ID, Key: `["a"]`, Archived: archived}).Command()).Err)
		if got := n.View().Progress(c.ID); got.Documents != 0 || got.Archived != int64(1-i) {
			t.Fatalf("with Archived %v: %+v", archived, got)
		}
	}
}

func TestARIDFindsItsDocumentAfterItsCreateIsGone(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c","changeFeedPolicy":{"retentionDuration":1}}`)
	var system struct {
		RID string `json:"_rid"`
	}
	expect.NoError(t, json.Unmarshal(n.upsert(c, `{"id":"a"}`, `{"id":"b"}`).AppendJSON(nil), &system))
	n.upsert(c, `{"id":"b","n":1}`)
	for range 2 {
		if key, id, err := n.Identify(c, "", system.RID); err != nil || key != `["b"]` || id != "b" {
			t.Fatalf("got %s, %s, %v", key, id, err)
		}
		_, _, err := n.Identify(c, `["a"]`, system.RID)
		expect.ErrorIs(t, err, fault.NotFound, "_rid")
		expect.NoError(t, n.Compact(n.now.Add(3600*second), lakeHasAll))
	}
	_, err := c.Feed.Get(2)
	expect.ErrorIs(t, err, fault.Gone, "")
	n.write(c, docstore.Atomic, docstore.Operation{Kind: docstore.Delete, ID: "b"}, op(docstore.Create, `{"id":"b"}`))
	_, _, err = n.Identify(c, "", system.RID)
	expect.ErrorIs(t, err, fault.NotFound, "_rid")
}

func TestARetriedPatchIsAppliedOnce(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	n.upsert(c, `{"id":"a","n":0}`)
	increment := patchOf("a", `[{"op":"incr","path":"/n","value":1}]`)
	command := n.command(c, docstore.Write{Operations: []docstore.Operation{increment}, Request: docstore.RequestID{Seq: 1}})
	for range 3 {
		if got := n.apply(command).Results[0]; string(got.Document.Body) != `{"id":"a","n":1}` {
			t.Fatalf("got %+v", got)
		}
		n.write(c, docstore.Atomic, increment)
		expect.NoError(t, n.Checkpoint())
		n.crash()
	}
	if got, err := n.Read(c, "", "a"); err != nil || string(got.Body) != `{"id":"a","n":4}` {
		t.Fatalf("got %s, %v", got.Body, err)
	}
}

func TestPatchesAreLimitedBySizesThatTheirCommandDoesNotShow(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	text := strings.Repeat("x", 1<<20)
	n.upsert(c, `{"id":"a","text":"`+text+`"}`)
	expect.ErrorIs(t, n.write(c, docstore.Atomic, patchOf("a", `[{"op":"set","path":"/more","value":"`+text+`"}]`)).FirstError(), fault.TooLarge, "2 MB")
	var operations []docstore.Operation
	for range 20 {
		operations = append(operations, patchOf("a", `[{"op":"incr","path":"/n","value":1}]`))
	}
	expect.ErrorIs(t, n.write(c, docstore.Atomic, operations...).FirstError(), fault.TooLarge, "16 MB")
	_, err := docstore.WriteCommand(c, docstore.Write{Mode: docstore.Independent, Operations: slices.Repeat(operations, 6)})
	expect.ErrorIs(t, err, fault.Invalid, "100 patches")
	if position := n.View().Position(c.ID); position != 1 {
		t.Fatalf("the container is at change %d", position)
	}
}

func TestCheckFindsWrongUniqueKeys(t *testing.T) {
	for problem, suffix := range map[string]string{"its unique key /n": "", "belong to no document": "stray"} {
		n := newNode(t, docstore.Options{})
		c := n.create(`{"id":"c","uniqueKeyPolicy":{"uniqueKeys":[{"paths":["/n"]}]}}`)
		n.upsert(c, `{"id":"a","n":1}`)
		expect.NoError(t, n.Close())

		ix, err := index.Open(filepath.Join(n.dir, "current", "index.db"))
		expect.NoError(t, err)
		batch, err := ix.Begin()
		expect.NoError(t, err)
		var claim string
		for claim = range batch.Range(string(index.AppendSpace(nil, c.ID))+"u", "") {
			break
		}
		batch.Set(claim+suffix, "somebody else")
		batch.Publish(func() {})
		ix.Freeze()
		expect.NoError(t, ix.Commit(func(uint64) bool { return true }, 0))
		expect.NoError(t, ix.Close())

		n.open()
		if err := n.Check(); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("got %v; want %q", err, problem)
		}
	}
}
