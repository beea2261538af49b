package feed

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

// poll follows the etags to the present. It returns each page's values with their LSNs, and the last etag.
func (n *node) poll(etag string) (pages, last string) {
	n.t.Helper()
	for {
		page, err := n.Poll(n.t.Context(), n.c, PollRequest{ETag: etag, Limit: 1})
		expect.NoError(n.t, err)
		if etag = page.ETag; len(page.Rows) == 0 {
			return pages, etag
		}
		var values []string
		for _, row := range page.Rows {
			var read struct {
				Value string
				LSN   uint64 `json:"_lsn"`
			}
			expect.NoError(n.t, json.Unmarshal(row.AppendJSON(nil), &read))
			values = append(values, fmt.Sprint(read.Value, "@", read.LSN-n.store.View().LSNBase(n.c)))
		}
		pages += "[" + strings.Join(values, " ") + "]"
	}
}

func (n *node) wantPages(etag, want string) (last string) {
	n.t.Helper()
	got, last := n.poll(etag)
	if got != want {
		n.t.Fatalf("after %s: got %s; want %s", etag, got, want)
	}
	return last
}

func TestLatestVersionETagsOutliveRetention(t *testing.T) {
	n := newNode(t, Options{})
	n.write("a1")
	old := n.wantPages("", "[a1@1]")
	n.write("b1", "bb1", "bc1")
	n.writeEach("c1", "a2", "-bc", "c2")
	n.wantPages(old, "[b1@4 bb1@4][a2@6][c2@8]")

	expect.NoError(t, n.store.Compact(n.pass(30*24*time.Hour).UnixMicro(), n.store.View().Position))
	// The change that ended the first transaction is gone.
	n.wantPages(n.wantPages(old, "[b1@3 bb1@3][a2@6][c2@8]"), "")
	_, err := n.Poll(t.Context(), n.c, PollRequest{AllVersions: true, ETag: old})
	expect.ErrorIs(t, err, fault.Invalid, "out of retention")
}

func TestETagsOfAnotherEpochAreRefused(t *testing.T) {
	n := newNode(t, Options{})
	n.write("a1")
	identity := docstore.NewIdentity()
	for range 2 {
		old := n.wantPages("", "[a1@1]")
		expect.NoError(t, n.store.BeginEpoch(identity))
		_, err := n.Poll(t.Context(), n.c, PollRequest{ETag: old})
		expect.ErrorIs(t, err, fault.Invalid, "another epoch")
	}
}

func TestPollTellsOfExpiriesAndPurges(t *testing.T) {
	n := newNode(t, Options{})
	n.writeEach(`{"id":"a","key":"a","ttl":1}`, "b1")
	due, err := n.store.DueCommands(n.pass(time.Minute).UnixMicro())
	n.commit(due[0], err)
	n.commit(n.store.PurgeCommand(n.c, []string{"b"}))
	n.write("a2") // over the archived row
	page, err := n.Poll(t.Context(), n.c, PollRequest{AllVersions: true, ETag: `"2"`, Limit: 10})
	if expect.NoError(t, err); len(page.Rows) != 3 {
		t.Fatalf("got %d rows", len(page.Rows))
	}
	for i, want := range []string{
		`"operationType":"delete","previousImageLSN":1,"id":"a","partitionKey":{"key":"a"},"timeToLiveExpired":true}}`,
		`"operationType":"delete","purged":true,"idHash":"3e23e8160039594a33894f6564e1b1348bbd7a0088d42c4acb73eeaed59c009d"}}`,
		`"operationType":"create"}}`,
	} {
		if got := page.Rows[i].AppendJSON(nil); !json.Valid(got) || !strings.HasSuffix(string(got), want) {
			t.Errorf("got %s; want it to end in %s", got, want)
		}
	}
}

func TestARowHasOneLSN(t *testing.T) {
	for _, document := range []string{`{"_lsn":1,"a":{"_lsn":2}}`, `{"a":{"_lsn":2},"_lsn":1}`, `{"a":{"_lsn":2}}`} {
		if got := (Row{lsn: 7, current: []byte(document)}).AppendJSON(nil); string(got) != `{"a":{"_lsn":2},"_lsn":7}` {
			t.Errorf("%s gave %s", document, got)
		}
	}
}
