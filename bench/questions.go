package main

// question is one analytical query on the nested orders, as Freshet and DuckDB take it. Each answer has one order, and
// holds only text and whole numbers, so that systems can be compared on it.
type question struct{ name, sql string }

func questions() []question {
	return []question{
		{"filter", `SELECT count(*), CAST(round(sum(total) * 100) AS BIGINT) FROM shop.orders
			WHERE customer.address.city = 'Osaka' AND payment.method = 'wallet' AND total > 500`},
		{"group", freshetGroupBy},
		{"distinct", `SELECT customer.tier, count(DISTINCT customer.number) FROM shop.orders GROUP BY 1 ORDER BY 1`},
		{"top-k", `SELECT id, customer.email, CAST(round(total * 100) AS BIGINT) FROM shop.orders
			WHERE status = 'delivered' ORDER BY total DESC, id LIMIT 10`},
		{"unnest", `SELECT item.category, CAST(sum(item.quantity) AS BIGINT)
			FROM (SELECT unnest(items) AS item FROM shop.orders) GROUP BY 1 ORDER BY 1`},
	}
}
