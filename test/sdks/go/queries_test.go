package azcosmos_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/data/azcosmos"
)

func TestQueriesOverSeveralPages(t *testing.T) {
	f := startNumbers(t)
	equal(t, f.rows(everyKey, "SELECT VALUE c.n FROM c ORDER BY c.n DESC"), "9 8 7 6 5 4 3 2 1 0")
	equal(t, f.rows(everyKey, "SELECT VALUE SUM(c.n) FROM c GROUP BY FLOOR(c.n / 2)"), "1 5 9 13 17")
	equal(t, f.rows(azcosmos.NewPartitionKeyNumber(1), "SELECT VALUE AVG(c.n) FROM c"), "5")
	equal(t, f.rows(everyKey, "SELECT VALUE c.n FROM c WHERE ARRAY_CONTAINS(@list, c.n) OR c.at = @at ORDER BY c.n",
		azcosmos.QueryParameter{Name: "@list", Value: []int{3, 1}}, azcosmos.QueryParameter{Name: "@at", Value: map[string]int{"n": 8}}), "1 3 8")
}

func TestAContinuationWorksOnAnotherNode(t *testing.T) {
	f, query := startNumbers(t), "SELECT VALUE c.n FROM c ORDER BY c.n"
	first := must(f.NewQueryItemsPager(query, everyKey, &azcosmos.QueryOptions{PageSizeHint: 6}).NextPage(t.Context()))
	rest := must(f.elsewhere().NewQueryItemsPager(query, everyKey, &azcosmos.QueryOptions{ContinuationToken: first.ContinuationToken}).NextPage(t.Context()))
	equal(t, string(bytes.Join(rest.Items, nil)), "6789")
}

func TestMetricsShowTheDocumentsRead(t *testing.T) {
	pager := startNumbers(t).NewQueryItemsPager("SELECT * FROM c", azcosmos.NewPartitionKeyNumber(1), &azcosmos.QueryOptions{PopulateIndexMetrics: true})
	page := must(pager.NextPage(t.Context()))
	equal(t, strings.Contains(*page.QueryMetrics, "retrievedDocumentCount=5;"), true)
	equal(t, page.IndexMetrics != nil, true)
}

func TestReadingMany(t *testing.T) {
	wanted := []azcosmos.ItemIdentity{{ID: "i0", PartitionKey: azcosmos.NewPartitionKeyNumber(0)}, {ID: "i3", PartitionKey: azcosmos.NewPartitionKeyNumber(1)}}
	equal(t, len(must(startNumbers(t).ReadManyItems(t.Context(), wanted, nil)).Items), 2)
}

// drain returns the ids in the feed, joined with spaces. This SDK has only the latest-version mode.
func drain(t *testing.T, container *azcosmos.ContainerClient, continuation *string) (string, *string) {
	options := azcosmos.ChangeFeedOptions{MaxItemCount: 3, Continuation: continuation}
	if continuation == nil {
		options.FeedRange, options.StartFrom = &must(container.ReadFeedRanges(t.Context(), nil))[0], new(time.Now().Add(-time.Hour))
	}
	var ids []string
	for {
		page := must(container.ReadChangeFeed(t.Context(), &options))
		if options.Continuation = &page.ContinuationToken; len(page.Items) == 0 {
			return strings.Join(ids, " "), options.Continuation
		}
		for _, item := range page.Items {
			var changed struct{ ID string }
			must(0, json.Unmarshal(item, &changed))
			ids = append(ids, changed.ID)
		}
	}
}

func TestTheFeedGoesOnAcrossARestartAndOnAnotherNode(t *testing.T) {
	f := startNumbers(t)
	changed, continuation := drain(t, f.ContainerClient, nil)
	equal(t, changed, "i0 i1 i2 i3 i4 i5 i6 i7 i8 i9")
	f.create(keyK, `{"id":"before","pk":"k"}`)
	restarted := must(http.Post(os.Getenv("COSMOS_RESTART_URL"), "", nil))
	defer restarted.Body.Close()
	equal(t, restarted.StatusCode, http.StatusOK)
	f.create(keyK, `{"id":"after","pk":"k"}`)
	for _, container := range []*azcosmos.ContainerClient{f.ContainerClient, f.elsewhere()} {
		changed, _ = drain(t, container, continuation)
		equal(t, changed, "before after")
	}
}
