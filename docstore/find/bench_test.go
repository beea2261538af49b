package find_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/find"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/orders"
)

var documents = flag.Int("documents", 100_000, "how many orders the benchmarks query")

func BenchmarkFind(b *testing.B) {
	c := newCluster(b, 1, `{"id":"c"}`)
	n := c.nodes[0]
	n.options = docstore.Options{}
	n.restart()
	c.fill(*documents, func(i int) string {
		c.log[len(c.log)-1].Commands = nil // nothing is replayed
		return string(orders.Append(nil, i, 0))
	})
	expect.NoError(b, n.Checkpoint())
	for _, query := range [][2]string{
		{"id", `SELECT * FROM c WHERE c.id = "order-%d"`},
		{"filter", `SELECT * FROM c WHERE c.customer.email = "customer%d@example.com"`},
		{"element", `SELECT TOP 10 * FROM c WHERE EXISTS(SELECT 1 FROM i IN c.items WHERE i.sku = "SKU-%05d")`},
		{"top", `SELECT TOP 10 * FROM c ORDER BY c.placedAt DESC -- %d`},
		{"filtered-top", `SELECT TOP 10 * FROM c WHERE c.status = "paid" ORDER BY c.placedAt DESC -- %d`},
		{"page", `SELECT * FROM c -- %d`},
		{"count", `SELECT VALUE COUNT(1) FROM c -- %d`},
		{"group", `SELECT c.status, SUM(c.total) FROM c GROUP BY c.status -- %d`},
	} {
		b.Run(query[0], func(b *testing.B) {
			run := func(i int) find.Page {
				page, err := n.page(find.Options{}, find.Request{Text: fmt.Sprintf(query[1], i%20_000)})
				expect.NoError(b, err)
				return page
			}
			first := run(0)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				run(i)
			}
			b.ReportMetric(float64(first.Total/time.Millisecond), "first-ms")
		})
	}
}
