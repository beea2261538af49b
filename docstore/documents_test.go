package docstore_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func TestWhereAKeyIsNeeded(t *testing.T) {
	n := newNode(t, docstore.Options{})
	byID, byP := n.create(`{"id":"a"}`), n.create(`{"id":"b","partitionKey":{"paths":["/p"]}}`)
	n.upsert(byID, `{"id":"x"}`, `{"id":"\"é\n"}`)
	for _, id := range []string{"x", "\"é\n"} {
		if d, err := n.Read(byID, "", id); err != nil || d.ID != id {
			t.Errorf("%q: %+v, %v", id, d, err)
		}
	}
	n.upsert(byP, `{"id":"x","p":1}`, `{"id":"x","p":1.0}`, `{"id":"x","p":"1"}`, `{"id":"x","p":null}`, `{"id":"x"}`, `{"id":"x","p":"x"}`)
	n.wantIDs(byP, "x x x x x")
	_, err := n.Read(byP, "", "x")
	expect.ErrorIs(t, err, fault.Invalid, "x-ms-documentdb-partitionkey")

	refusal := func(operation docstore.Operation) error {
		_, err := docstore.WriteCommand(byP, docstore.Write{Operations: []docstore.Operation{operation}})
		return err
	}
	body := []byte(`{"id":"x","p":1}`)
	expect.ErrorIs(t, refusal(docstore.Operation{Kind: docstore.Replace, ID: "y", Body: body}), fault.Invalid, "cannot change")
	if err := refusal(docstore.Operation{Kind: docstore.Create, Key: `["1"]`, Body: body}); fault.From(err).Substatus != fault.SubstatusKeyMismatch {
		t.Errorf("a key that disagrees: %v", err)
	}
}

func TestBatchIsOneTransactionAndSeesItsOwnWrites(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	read := docstore.Operation{Kind: docstore.Read, ID: "a"}
	outcomes := n.applyAll(
		n.command(c, docstore.Write{Operations: []docstore.Operation{op(docstore.Create, `{"id":"a","n":1}`), read, op(docstore.Replace, `{"id":"a","n":2}`)}}),
		n.command(c, docstore.Write{Operations: []docstore.Operation{op(docstore.Upsert, `{"id":"a","n":3}`), op(docstore.Create, `{"id":"a"}`)}}),
		n.command(c, docstore.Write{Operations: []docstore.Operation{read}, OmitBodies: true}))
	expect.ErrorIs(t, outcomes[1].FirstError(), fault.Conflict, "already exists")
	if got := string(outcomes[0].Results[1].Document.Body) + string(outcomes[2].Results[0].Document.Body); got != `{"id":"a","n":1}{"id":"a","n":2}` {
		t.Errorf("the reads gave %s", got)
	}
	if changes := n.changes(c, 0); len(changes) != 2 || changes[0].TxnEnd || !changes[1].TxnEnd || changes[1].Prev != 1 || changes[1].Created != 1 {
		t.Errorf("the feed holds %+v", changes)
	}
}

func big(id int) string { return fmt.Sprintf(`{"id":"%d","x":%q}`, id, strings.Repeat("x", 1500<<10)) }

func TestLimitsOfWrites(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	_, err := docstore.WriteCommand(c, docstore.Write{Operations: make([]docstore.Operation, 101)})
	expect.ErrorIs(t, err, fault.Invalid, "1 to 100 operations")
	large := []docstore.Operation{op(docstore.Create, big(1)), op(docstore.Create, big(2)), op(docstore.Create, `{`), op(docstore.Create, big(3))}
	_, err = docstore.WriteCommand(c, docstore.Write{Operations: large})
	expect.ErrorIs(t, err, fault.TooLarge, "2 MB")
	_, err = docstore.WriteCommand(c, docstore.Write{Operations: large[1:]})
	expect.ErrorIs(t, err, fault.Invalid, "operation 2 of the batch: invalid JSON")

	results := n.write(c, docstore.UntilFailure, large...).Results
	expect.ErrorIs(t, results[2].Err, fault.Invalid, "line 1, column 2")
	expect.ErrorIs(t, results[3].Err, fault.Aborted, "another operation")
	n.wantIDs(c, "1 2")
	expect.NoError(t, n.write(c, docstore.Independent, large...).Results[3].Err)

	if page, err := n.List(c, "", "", 10); err != nil || len(page.Documents) != 2 || page.Continuation == "" {
		t.Errorf("a page of %d large documents, %v", len(page.Documents), err)
	}
	read := docstore.Operation{Kind: docstore.Read, ID: "1"}
	expect.ErrorIs(t, n.write(c, docstore.Atomic, read, read, read).FirstError(), fault.TooLarge, "4 MB")
}

func TestListByKeyAndPrefix(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c","partitionKey":{"paths":["/t","/u"]}}`)
	n.upsert(c, `{"id":"a","t":1,"u":1}`, `{"id":"b","t":1,"u":10}`)
	expect.NoError(t, n.Checkpoint())
	n.upsert(c, `{"id":"c","t":10,"u":1}`, `{"id":"d","t":1,"u":1}`)
	for header, want := range map[string]int{`[]`: 4, `[1]`: 3, `[1,1.0]`: 2, `[10]`: 1, `["1"]`: 0} {
		key, err := c.Definition.Key.ParsePrefix(header)
		expect.NoError(t, err)
		if got := len(n.list(c, key, 1)); got != want {
			t.Errorf("%s has %d documents; want %d", header, got, want)
		}
	}
	page, err := n.List(c, "", "", 1)
	expect.NoError(t, err)
	for _, foreign := range []string{page.Continuation, "?"} {
		_, err = n.List(n.create(fmt.Sprintf(`{"id":"other%d"}`, len(foreign))), "", foreign, 1)
		expect.ErrorIs(t, err, fault.Invalid, "continuation")
	}
}

func TestPagingNeitherRepeatsNorSkips(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	churn := func(round int) {
		for i := range 40 {
			if (i+round)%3 == 0 {
				n.upsert(c, fmt.Sprintf(`{"id":"%d-passing"}`, i))
			} else {
				n.write(c, docstore.Atomic, docstore.Operation{Kind: docstore.Delete, ID: fmt.Sprint(i, "-passing")})
			}
			n.upsert(c, fmt.Sprintf(`{"id":"%d-staying","round":%d}`, i, round))
		}
	}
	seen := map[string]int{}
	for round, continuation := 0, ""; round == 0 || continuation != ""; round++ {
		if churn(round); round%3 == 0 {
			expect.NoError(t, n.Checkpoint())
			n.crash()
		}
		page, err := n.List(c, "", continuation, 7)
		expect.NoError(t, err)
		for _, d := range page.Documents {
			seen[d.ID]++
		}
		continuation = page.Continuation
	}
	for i := range 40 {
		if id := fmt.Sprint(i, "-staying"); seen[id] != 1 {
			t.Errorf("%s was listed %d times", id, seen[id])
		}
	}
}

func TestRetryIsAppliedOnce(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	id := docstore.RequestID{Client: [16]byte{7}, Seq: 1}
	command := n.command(c, docstore.Write{Request: id, Operations: []docstore.Operation{op(docstore.Create, `{"id":"a"}`)}})
	first := n.apply(command).Results[0]
	expect.NoError(t, n.write(c, docstore.Atomic, docstore.Operation{Kind: docstore.Delete, ID: "a"}).FirstError())
	expect.NoError(t, n.Checkpoint())
	n.crash()
	if again := n.apply(command).Results[0]; again.Status != docstore.Created || string(again.Document.AppendJSON(nil)) != string(first.Document.AppendJSON(nil)) {
		t.Errorf("the retry gave %+v", again)
	}
	n.wantIDs(c, "")
	other := n.command(c, docstore.Write{Request: id, Operations: []docstore.Operation{{Kind: docstore.Read, ID: "a"}}})
	expect.ErrorIs(t, n.apply(other).Err, fault.Invalid, "different write")
}

func TestChanged(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	closed := func(channel <-chan struct{}) bool {
		select {
		case <-channel:
			return true
		default:
			return false
		}
	}
	first, second := n.Changed(c.ID, 0), n.Changed(c.ID, 1)
	n.upsert(n.create(`{"id":"other"}`), `{"id":"a"}`)
	if closed(first) {
		t.Error("woken by another container")
	}
	n.upsert(c, `{"id":"a"}`)
	if !closed(first) || closed(second) || !closed(n.Changed(c.ID, 0)) {
		t.Error("the wrong channels are closed")
	}
	if expect.NoError(t, n.Close()); !closed(second) {
		t.Error("not woken by Close")
	}
}
