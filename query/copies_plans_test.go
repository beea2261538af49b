package query_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/orders"
)

// DuckDB plans over its own tables in ways that it does not over files. A past version is always read from files.
func TestCopiesAnswerAsFilesDo(t *testing.T) {
	statements := strings.Split(`SELECT id, customer.email FROM ORDERS WHERE status = 'paid' ORDER BY total DESC, id LIMIT 5
		SELECT id, customer, items FROM ORDERS ORDER BY id LIMIT 3 OFFSET 40
		SELECT id, payment.reference FROM ORDERS ORDER BY customer.number, id LIMIT 5
		SELECT count(*), min(id) FROM (SELECT id, total, tags FROM ORDERS ORDER BY placedAt DESC LIMIT 100)
		SELECT min(total), max(total), min(id), max(placedAt), count(gift), count(*) FROM ORDERS
		SELECT id, customer.email, tags FROM ORDERS QUALIFY row_number() OVER (PARTITION BY customer.tier ORDER BY total DESC, id) <= 2 ORDER BY 1
		SELECT id, status FROM ORDERS QUALIFY row_number() OVER (PARTITION BY status ORDER BY payment.reference) = 1 ORDER BY 1
		SELECT DISTINCT ON (status) status, id FROM ORDERS ORDER BY status, id DESC
		SELECT id FROM ORDERS QUALIFY count(*) OVER (PARTITION BY customer.number) > 1 ORDER BY 1
		SELECT status, customer.address.city, count(DISTINCT customer.number) FROM ORDERS GROUP BY ROLLUP (1, 2) ORDER BY ALL
		SELECT i.category, sum(i.quantity) FROM (SELECT unnest(items) AS i FROM ORDERS WHERE gift) GROUP BY 1 ORDER BY 1
		SELECT tag, count(*) FROM (FROM ORDERS SELECT tags) o, unnest(o.tags) u(tag) GROUP BY 1 ORDER BY 1
		SELECT id, items[1].sku FROM ORDERS WHERE customer.address.city = 'Osaka' AND customer.number BETWEEN 100 AND 9000 ORDER BY 1
		SELECT count(*) FROM ORDERS WHERE placedAt >= '2026-07-01' AND payment.method IN ('card', 'wallet') AND length(customer.email) > 24
		SELECT customer.address.postcode::INT AS code FROM ORDERS WHERE customer.address IS NOT NULL ORDER BY 1 LIMIT 4
		WITH o AS (SELECT id, customer.number AS n, total FROM ORDERS) SELECT a.id, b.id FROM o a JOIN o b ON a.n = b.n AND a.id < b.id ORDER BY ALL
		WITH o AS (SELECT id, status, total FROM ORDERS) SELECT id FROM o WHERE total = (SELECT max(total) FROM o p WHERE p.status = o.status) ORDER BY 1
		WITH o AS (SELECT id, gift FROM ORDERS) SELECT count(*) FROM (SELECT id FROM o EXCEPT SELECT id FROM o WHERE gift)`, "\n")
	const size = 1000
	n := newCopyingNode(t)
	c := n.source.Create("db", "c")
	for i := range size {
		c.Put(string(orders.Append(nil, i, 0)))
	}
	n.flush()
	present := func(sql string) string { return strings.ReplaceAll(sql, "ORDERS", "db.c") }
	for _, sql := range statements {
		n.rows(present(sql))
	}
	for version, change := range []func(i int){
		func(int) {},
		func(i int) { c.Delete(orders.ID(i)) },
		func(i int) { c.Put(string(orders.Append(nil, i+1, 1))) },
	} {
		for _, sql := range statements {
			if !strings.Contains(sql, "SELECT min") { // a copy's statistics answer that one, with no scan
				n.heat(present(sql))
			}
		}
		for i := 0; i < size; i += 7 {
			change(i)
		}
		if got, want := n.wayOf(present(statements[0])), (way{copy: true, mask: version > 0, files: version > 1}); got != want {
			t.Errorf("version %d is read by %+v", version, got)
		}
		answers := map[string]string{}
		for _, sql := range statements {
			answers[sql] = n.rows(present(sql))
		}
		n.flush()
		for sql, got := range answers {
			if want := n.rows(strings.ReplaceAll(sql, "ORDERS", fmt.Sprintf("db.c AT (VERSION => %d)", version))); got != want || got == "[]" {
				t.Errorf("version %d: %s\n got %s\nwant %s", version, sql, got, want)
			}
		}
	}
}
