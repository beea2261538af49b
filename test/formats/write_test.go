package formats_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/suite"
)

var write = flag.Bool("write", false, "write testdata's archive of the present version")

// Retention, time travel and expiry go by the real clock, so whatever is to be found later is kept for over 60 years.
const (
	longSeconds = "2000000000"
	longLake    = `"timeTravelSeconds":` + longSeconds
	longFeed    = `"changeFeedPolicy":{"retentionDuration":33333333}`
)

// Without -write, this checks the writer and what it writes, and keeps nothing.
func TestWriteRelease(t *testing.T) {
	dir := t.TempDir()
	expect.NoError(t, errors.Join(os.Mkdir(filepath.Join(dir, "files"), 0o700),
		os.WriteFile(filepath.Join(dir, "files/zones.csv"), []byte("zone,name\n1,north\n2,south\n"), 0o600)))
	described := describe(t, dir, "data")
	described.Key, described.Env = exampleKey(), []string{"FRESHET_KEY=" + exampleKey()}
	n, kept := suite.Run(t, described), held{Key: exampleKey()}

	writeOrders(t, n, &kept)
	writeOtherContainers(t, n)
	writePackedSegment(t, n)
	writeRecords(n, &kept)
	takeTokens(t, n, &kept)
	n.CLI("backup", filepath.Join(dir, "backup"))
	n.Restart() // for a checkpoint
	n.Send("POST", orders+"/docs", `{"id":"late","n":1000}`)
	n.Send("PATCH", orders+"/docs/4", `[{"op":"incr","path":"/n","value":-5}]`)
	n.Send("DELETE", orders+"/docs/6", "")
	n.SQL("CREATE VIEW shop.late AS SELECT n FROM shop.orders WHERE id = 'late'")
	n.Kill()

	text, err := json.MarshalIndent(kept, "", " ")
	expect.NoError(t, errors.Join(err, os.WriteFile(filepath.Join(dir, heldFile), text, 0o600)))
	expect.NoError(t, errors.Join(os.RemoveAll(filepath.Join(dir, "data/cache")), os.Remove(filepath.Join(dir, "data.log"))))
	archive := filepath.Join(t.TempDir(), "release.tar.gz")
	if *write {
		archive = presentArchive
	}
	pack(t, dir, archive)
	verifyRelease(t, archive)
}

// writeOrders leaves the even numbers below 300, and three documents with names.
func writeOrders(t *testing.T, n *suite.Node, kept *held) {
	n.CreateContainer("shop", `{"id":"orders",`+longFeed+`,"lake":{`+longLake+`}}`)
	n.CLI("schema", "pin", "shop.orders", "/price", "decimal(18,2)")
	n.Send("POST", orders+"/docs", `{"id":"secret","note":"to be purged"}`)
	n.CLI("flush")
	n.CLI("purge", "shop.orders", "secret") // which gives the table a checkpoint
	var lines, deletes []string
	for i := range 300 {
		lines = append(lines, fmt.Sprintf(`{"id":"%d","n":%[1]d}`, i))
		if i%2 == 1 {
			deletes = append(deletes, fmt.Sprintf(`{"operationType":"Delete","id":"%d"}`, i))
		}
	}
	n.Send("POST", orders+"/import", strings.Join(lines, "\n"))
	kept.StaleETag = header(t, n, "Etag", "POST", orders+"/docs", `{"id":"rich","code":7}`)
	kept.ETag = header(t, n, "Etag", "PUT", orders+"/docs/rich", richOrder)
	n.Send("POST", orders+"/docs", `{"id":"plain"}`)
	n.CLI("flush")
	n.Send("POST", orders+"/docs", "["+strings.Join(deletes, ",")+"]", wire.HeaderIsBatch, "true", wire.HeaderBatchAtomic, "false")
	var flushed wire.Flushed
	expect.NoError(t, n.REST.Call(t.Context(), "POST", orders+"/flush", nil, &flushed))
	kept.VersionWithVectors = flushed.Containers[0].LakeVersion
}

func writeOtherContainers(t *testing.T, n *suite.Node) {
	n.CreateContainer("shop", `{"id":"users","partitionKey":{"paths":["/tenant","/team"],"kind":"MultiHash","version":2},`+
		`"uniqueKeyPolicy":{"uniqueKeys":[{"paths":["/email"]}]},"defaultTtl":-1,"analyticalStorageTtl":-1,`+longFeed+`,"lake":{`+longLake+`}}`)
	n.Send("POST", users+"/docs", `{"id":"ann","tenant":"a","team":1,"email":"ann@example.com","ttl":`+longSeconds+`}`)
	n.Send("POST", users+"/docs", `{"id":"expired","tenant":"a","team":1,"ttl":1}`)

	dropped := n.CreateContainer("shop", `{"id":"dropped","lake":{`+longLake+`}}`)
	n.Send("POST", dropped+"/docs", `{"id":"kept"}`)

	// Its feed keeps no history, and so has a horizon.
	short := n.CreateContainer("shop", `{"id":"short","changeFeedPolicy":{"maxBytes":1},"lake":{"deletionVectors":false}}`)
	n.Send("POST", short+"/import", `{"id":"a"}`+"\n"+`{"id":"b"}`+"\n"+`{"id":"c"}`+"\n"+`{"id":"d"}`+"\n"+`{"id":"e"}`)
	n.Send("PUT", short+"/docs/a", `{"id":"a","v":2}`)
	n.CLI("flush")
	n.Send("DELETE", dropped, "")
	expect.EventuallyNoError(t, "a row is archived and a horizon has moved", func() error {
		dead, _ := filepath.Glob(filepath.Join(n.Data, "store/current/feeds/*/*.dead"))
		if archived := strings.Contains(n.Send("GET", "/status", ""), `"archived":1`); !archived || len(dead) == 0 {
			return fmt.Errorf("archived: %t, horizons: %v", archived, dead)
		}
		return nil
	})
	n.CLI("flush")
}

// writePackedSegment fills a segment with documents that shrink to almost nothing, and begins the next.
func writePackedSegment(t *testing.T, n *suite.Node) {
	bulky := n.CreateContainer("shop", `{"id":"bulky",`+longFeed+`,"lake":{"sync":false}}`)
	for i := range 34 {
		n.Send("POST", bulky+"/docs", bulkyDocument(i)+"}", "Prefer", "return=minimal")
	}
	n.Send("POST", bulky+"/docs", `{"id":"small"}`)
	expect.Eventually(t, "the plain segment is gone", func() bool {
		segments, _ := filepath.Glob(filepath.Join(n.Data, "store/current/feeds/*/*.seg"))
		return !slices.ContainsFunc(segments, func(path string) bool {
			info, err := os.Stat(path)
			return err != nil || info.Size() > 1<<20
		})
	})
}

func writeRecords(n *suite.Node, kept *held) {
	n.SQL("CREATE VIEW shop.large AS SELECT id FROM shop.orders WHERE n BETWEEN 296 AND 299")
	n.SQL("CREATE EXTERNAL TABLE shop.zones WITH (LOCATION = 'zones.csv', DATA_SOURCE = files)")
	n.CLI("budget", "--month", "5TB")
	kept.RetiredKey = strings.TrimSpace(n.CLI("keys", "create", "reports", "--read-only", "--database", "shop"))
	kept.ReadOnlyKey = strings.TrimSpace(n.CLI("keys", "rotate", "reports"))
	n.Send("POST", "/dbs", `{"id":"provisioned"}`, wire.HeaderThroughput, "700")
}

// takeTokens takes each at the same point, and then makes the one change that follows them in the backup.
func takeTokens(t *testing.T, n *suite.Node, kept *held) {
	changes := feed(t, n, "shop.orders", "--group", "billing")
	kept.FeedToken = changes[len(changes)-1].Token
	kept.PollETag = header(t, n, "Etag", "GET", orders+"/docs", "", wire.HeaderFeedMode, "Incremental feed", "If-None-Match", "*")
	kept.ContainerETag = header(t, n, "Etag", "GET", orders, "")
	kept.ListContinuation = header(t, n, wire.HeaderContinuation, "GET", orders+"/docs", "", wire.HeaderMaxItemCount, "150")
	kept.QueryContinuation = header(t, n, wire.HeaderContinuation, "POST", orders+"/docs", pagedQuery, wire.HeaderIsQuery, "true", wire.HeaderMaxItemCount, "7")
	kept.SessionToken = header(t, n, wire.HeaderSessionToken, "POST", orders+"/docs", `{"id":"unsynced"}`)
}

// header makes a request that must succeed, and returns one header of the answer.
func header(t *testing.T, n *suite.Node, name, method, path, body string, headers ...string) string {
	t.Helper()
	response, err := n.REST.Do(t.Context(), method, path, suite.Header(headers...), strings.NewReader(body))
	expect.NoError(t, err)
	expect.NoError(t, response.Body.Close())
	if response.Header.Get(name) == "" {
		t.Fatalf("the answer to %s %s has no %s", method, path, name)
	}
	return response.Header.Get(name)
}
