package ways_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/test/suite"
)

func TestStatementsBesideSelect(t *testing.T) {
	node := suite.Start(t, binary)
	orders := node.CreateContainer("shop", `{"id":"orders"}`)
	node.Send("POST", orders+"/docs", `{"id":"a","country":"PE","total":5}`)
	node.Send("POST", orders+"/docs", `{"id":"b","country":"JP","total":7}`)
	eachWay(t, node, node.Key, func(t *testing.T, run way) {
		for _, c := range [][2]string{
			{"DESCRIBE shop.orders", "[total BIGINT"},
			{"SHOW TABLES", "orders"},
			{"SUMMARIZE shop.orders", "[total BIGINT 5 7"},
			{"PIVOT (SELECT country, total FROM shop.orders) ON country USING sum(total)", "[[7 5]]"},
			{"EXPLAIN ANALYZE SELECT sum(total) FROM shop.orders", "Total Time"},
			{"CREATE VIEW large AS SELECT id FROM shop.orders WHERE total > 6", "[]"},
			{"SELECT * FROM large", "[[b]]"},
			{"DROP VIEW large", "[]"},
			{"SELECT table_name FROM information_schema.tables WHERE table_schema = 'shop'", "[[orders]]"},
		} {
			if rows, err := run(t.Context(), c[0]); err != nil || !strings.Contains(fmt.Sprint(rows), c[1]) {
				t.Errorf("%s gave %v, %v; want %s", c[0], rows, err, c[1])
			}
		}
	})
}
