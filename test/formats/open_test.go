package formats_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

const richOrder = `{"id":"rich","code":"seven","price":19.90,"big":123456789012345678901234567890,"placed":"2027-01-31T09:00:00Z",` +
	`"customer":{"name":"Zoë"},"items":[{"sku":"a"},{"sku":"b"}]}`

// bulkyDocument lacks its closing brace, where a read adds the system properties.
func bulkyDocument(i int) string {
	return fmt.Sprintf(`{"id":"%d","text":"%s"`, i, strings.Repeat("la", 995_000))
}

func TestEveryReleaseOpens(t *testing.T) {
	archives := find(t, ".", "testdata/*.tar.gz")
	if !slices.Contains(archives, presentArchive) {
		t.Errorf("there is no %s: doc.go says how to write it", presentArchive)
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) { verifyRelease(t, archive) })
	}
}

func verifyRelease(t *testing.T, archive string) {
	dir, kept := unpack(t, archive)
	wantEveryKindOfFile(t, filepath.Join(dir, "data"))
	start := func(t *testing.T, data string) *suite.Node {
		described := describe(t, dir, data)
		described.Key = kept.Key
		return suite.Run(t, described)
	}
	t.Run("folder", func(t *testing.T) {
		wantText(t, offline(t, "check", "--data", filepath.Join(dir, "data")), "Containers: 5, documents: 195, archived rows: 1")
		n := start(t, "data")
		wantLoggedWrites(t, n)
		wantContent(t, n, kept)
		wantTokens(t, n, kept)
		n.WantSQL(fmt.Sprintf("SELECT count(*), sum(n) FROM shop.orders AT (VERSION => %d)", kept.VersionWithVectors), "[[152,22350]]")
		n.WantSQL(fmt.Sprintf("SELECT count(*), sum(n) FROM shop.orders AT (VERSION => %d)", kept.VersionWithVectors-1), "[[302,44850]]")
		n.CLI("flush")
		n.StopAndCheck()
	})
	t.Run("backup", func(t *testing.T) {
		offline(t, "restore", filepath.Join(dir, "backup"), "--data", filepath.Join(dir, "restored"))
		n := start(t, "restored")
		n.WantSQL("SELECT count(*), sum(n) FROM shop.orders", "[[153,22350]]")
		wantContent(t, n, kept)
		wantText(t, n.Send("GET", orders+"/groups", ""), `"name":"billing"`)
		wantFault(t, n.REST, fault.Gone, "GET", orders+"/feed?follow=false&from="+kept.FeedToken, "")
		n.StopAndCheck()
	})
}

// wantEveryKindOfFile keeps a writer from leaving out a format without anyone's noticing.
func wantEveryKindOfFile(t *testing.T, data string) {
	anyHas := func(pattern, text string) bool {
		return slices.ContainsFunc(find(t, data, pattern), func(path string) bool { return bytes.Contains(read(t, path), []byte(text)) })
	}
	for _, pattern := range []string{
		"store/current/feeds/*/*.dead", "store/current/indexes/*/*/*.run",
		"lake/shop/orders/deletion_vector_*.bin", "lake/shop/orders/_delta_log/*.checkpoint.parquet",
	} {
		find(t, data, pattern)
	}
	if !anyHas("raft/*.log", `"id":"late"`) || anyHas("store/current/index.db", `["late"]`) {
		t.Fatal("the last writes must be in the Raft log, and not in the checkpoint")
	}
	// What a crash may lose must not be what the test finds.
	for _, segment := range find(t, data, "store/current/feeds/*/*.seg") {
		expect.NoError(t, os.WriteFile(segment, bytes.ReplaceAll(read(t, segment), []byte(`"id":"late"`), []byte(`"id":"lost"`)), 0o600))
	}
}

func wantLoggedWrites(t *testing.T, n *suite.Node) {
	wantText(t, n.Send("GET", orders+"/docs/late", ""), `{"id":"late","n":1000`)
	wantText(t, n.Send("GET", orders+"/docs/4", ""), `"n":-1`)
	wantFault(t, n.REST, fault.NotFound, "GET", orders+"/docs/6", "")
	n.WantSQL("FROM shop.late", "[[1000]]")
	n.WantSQL("SELECT count(*), sum(n) FROM shop.orders", "[[153,23339]]")
}

// wantContent looks for what both the folder and the backup hold.
func wantContent(t *testing.T, n *suite.Node, kept held) {
	wantText(t, n.Send("GET", orders+"/docs/rich", ""), strings.TrimSuffix(richOrder, "}"))
	wantFault(t, n.REST, fault.NotFound, "GET", orders+"/docs/secret", "")
	n.WantSQL("SELECT code, price::VARCHAR, typeof(price), big::VARCHAR, epoch(placed)::BIGINT, customer.name, items[2].sku FROM shop.orders WHERE id = 'rich'",
		`[["seven","19.90","DECIMAL(18,2)","123456789012345678901234567890",1801386000,"Zoë","b"]]`)
	wantText(t, n.Send("GET", "/status", ""), `"widenedToText":[{"path":"/code"`)
	n.WantSQL("FROM shop.large ORDER BY id", `[["296"],["298"]]`)
	n.WantSQL("FROM shop.zones ORDER BY zone", `[[1,"north"],[2,"south"]]`)
	n.WantSQL("SELECT count(*), sum(v) FROM shop.short", "[[5,2]]")
	wantChanges(t, feed(t, n, "shop.short"), "create b", "create c", "create d", "create e", "replace a")

	if !strings.HasPrefix(n.Send("GET", "/dbs/shop/colls/bulky/docs/21", ""), bulkyDocument(21)+",") {
		t.Error("a document of the packed segment has changed")
	}

	const lookUp = `{"query":"SELECT VALUE c.id FROM c WHERE c.n = 42"}`
	wantText(t, n.Send("POST", orders+"/docs", lookUp, wire.HeaderIsQuery, "true"), `["42"]`)
	wantText(t, header(t, n, "X-Ms-Documentdb-Query-Metrics", "POST", orders+"/docs", lookUp, wire.HeaderIsQuery, "true",
		"X-Ms-Documentdb-Populatequerymetrics", "true"), "retrievedDocumentCount=1;")

	n.WantSQL("SELECT id FROM shop.users ORDER BY id", `[["ann"],["expired"]]`)
	wantText(t, n.Send("GET", users+"/docs/ann", "", wire.HeaderPartitionKey, `["a",1]`), "ann@example.com")
	wantFault(t, n.REST, fault.NotFound, "GET", users+"/docs/expired", "", wire.HeaderPartitionKey, `["a",1]`)
	wantFault(t, n.REST, fault.Conflict, "POST", users+"/docs", `{"id":"other","tenant":"a","team":1,"email":"ann@example.com"}`)
	n.CLI("undrop", "shop.dropped")
	n.WantSQL("SELECT id FROM shop.dropped", `[["kept"]]`)

	wantText(t, n.Send("GET", "/budget", ""), `"month":5000000000000`)
	wantText(t, n.Send("GET", "/offers", ""), `"offerThroughput":700`)
	reports := restclient.New(n.URL(), kept.ReadOnlyKey)
	expect.NoError(t, reports.Call(t.Context(), "GET", orders+"/docs/0", nil, nil))
	wantFault(t, reports, fault.Forbidden, "DELETE", orders+"/docs/0", "")
	wantFault(t, restclient.New(n.URL(), kept.RetiredKey), fault.Unauthorized, "GET", orders+"/docs/0", "")
}

func wantTokens(t *testing.T, n *suite.Node, kept held) {
	since := []string{"create unsynced", "create late", "replace 4", "delete 6"}
	wantChanges(t, feed(t, n, "shop.orders", "--from", kept.FeedToken), since...)
	wantChanges(t, feed(t, n, "shop.orders", "--group", "billing"), since...)
	wantIDs(t, n.Send("GET", orders+"/docs", "", wire.HeaderFeedMode, "Incremental feed", "If-None-Match", kept.PollETag), "unsynced", "late", "4")
	history := feed(t, n, "shop.orders", "--all-versions")
	replaced := slices.IndexFunc(history, func(c wire.FeedChange) bool { return c.Op == "replace" })
	wantText(t, string(history[max(replaced, 0)].Previous), `{"id":"rich","code":7`)

	wantIDs(t, n.Send("GET", orders+"/docs", "", wire.HeaderContinuation, kept.ListContinuation), "plain", "rich", "unsynced")
	wantText(t, n.Send("POST", orders+"/docs", pagedQuery, wire.HeaderIsQuery, "true", wire.HeaderContinuation, kept.QueryContinuation), "[294,296,298")
	n.Send("GET", orders+"/docs/unsynced", "", wire.HeaderConsistency, "Session", wire.HeaderSessionToken, kept.SessionToken)

	wantText(t, header(t, n, "Etag", "GET", orders, ""), kept.ContainerETag)
	wantFault(t, n.REST, fault.PreconditionFailed, "PUT", orders+"/docs/rich", richOrder, "If-Match", kept.StaleETag)
	n.Send("PUT", orders+"/docs/rich", richOrder, "If-Match", kept.ETag)
}

func offline(t *testing.T, args ...string) string {
	t.Helper()
	output, err := process.Output(binary.Command(t.Context(), nil, args...))
	expect.NoError(t, err)
	return output
}

func feed(t *testing.T, n *suite.Node, args ...string) (changes []wire.FeedChange) {
	t.Helper()
	for line := range strings.Lines(n.CLI(append([]string{"feed"}, args...)...)) {
		changes = append(changes, wire.FeedChange{})
		expect.NoError(t, json.Unmarshal([]byte(line), &changes[len(changes)-1]))
	}
	return changes
}

func wantChanges(t *testing.T, changes []wire.FeedChange, want ...string) {
	t.Helper()
	var got []string
	for _, change := range changes {
		got = append(got, change.Op+" "+change.ID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the feed has %q, want %q", got, want)
	}
}

func wantIDs(t *testing.T, page string, want ...string) {
	t.Helper()
	var listed struct{ Documents []struct{ ID string } }
	expect.NoError(t, json.Unmarshal([]byte(page), &listed))
	if !slices.EqualFunc(listed.Documents, want, func(got struct{ ID string }, id string) bool { return got.ID == id }) {
		t.Errorf("the page has %v, want %v", listed.Documents, want)
	}
}

func wantText(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is missing from %s", part, text)
	}
}

func wantFault(t *testing.T, client *restclient.Client, kind fault.Kind, method, path, body string, headers ...string) {
	t.Helper()
	response, err := client.Do(t.Context(), method, path, suite.Header(headers...), strings.NewReader(body))
	if err == nil {
		expect.NoError(t, response.Body.Close())
	}
	if !errors.Is(err, kind) {
		t.Errorf("%s %s: got %v, want %v", method, path, err, kind)
	}
}
