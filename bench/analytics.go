package main

import (
	"context"
	"fmt"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

// translation is a question for PostgreSQL, and as an aggregation pipeline.
type translation struct{ postgres, mongo string }

func translations() map[string]translation {
	cents := func(amount string) string {
		return `{"$toLong": {"$round": [{"$multiply": ["` + amount + `", 100]}, 0]}}`
	}
	return map[string]translation{
		"filter": {
			`SELECT count(*), round(sum((doc -> 'total')::float8) * 100)::bigint FROM orders
				WHERE doc #>> '{customer,address,city}' = 'Osaka' AND doc #>> '{payment,method}' = 'wallet' AND (doc -> 'total')::float8 > 500`,
			`[{"$match": {"customer.address.city": "Osaka", "payment.method": "wallet", "total": {"$gt": 500}}},
				{"$group": {"_id": null, "orders": {"$sum": 1}, "sum": {"$sum": "$total"}}},
				{"$project": {"_id": 0, "orders": 1, "cents": ` + cents("$sum") + `}}]`,
		},
		"group": {
			postgresGroupBy,
			`[{"$group": {"_id": "$customer.address.country", "orders": {"$sum": 1}, "sum": {"$sum": "$total"}}},
				{"$project": {"orders": 1, "cents": ` + cents("$sum") + `}}, {"$sort": {"_id": 1}}]`,
		},
		"distinct": {
			`SELECT tier, count(*) FROM (SELECT doc #>> '{customer,tier}' AS tier, (doc #> '{customer,number}')::int FROM orders GROUP BY 1, 2)
				AS customers GROUP BY 1 ORDER BY 1`,
			`[{"$group": {"_id": "$customer.tier", "numbers": {"$addToSet": "$customer.number"}}},
				{"$project": {"customers": {"$size": "$numbers"}}}, {"$sort": {"_id": 1}}]`,
		},
		"top-k": {
			`SELECT id, doc #>> '{customer,email}', round((doc -> 'total')::float8 * 100)::bigint FROM orders
				WHERE doc ->> 'status' = 'delivered' ORDER BY (doc -> 'total')::float8 DESC, id LIMIT 10`,
			`[{"$match": {"status": "delivered"}}, {"$sort": {"total": -1, "_id": 1}}, {"$limit": 10},
				{"$project": {"email": "$customer.email", "cents": ` + cents("$total") + `}}]`,
		},
		"unnest": {
			`SELECT item ->> 'category', sum((item -> 'quantity')::int) FROM orders, jsonb_array_elements(doc -> 'items') AS item GROUP BY 1 ORDER BY 1`,
			`[{"$unwind": "$items"}, {"$group": {"_id": "$items.category", "quantity": {"$sum": "$items.quantity"}}}, {"$sort": {"_id": 1}}]`,
		},
	}
}

// plannedOn is what PostgreSQL filters and groups by. Without statistics on it, it takes every value for distinct,
// and sorts whole documents on disk to group them.
func plannedOn() []string {
	return []string{
		"doc ->> 'status'", "(doc -> 'total')::float8", "doc #>> '{payment,method}'", "doc #>> '{customer,tier}'",
		"(doc #> '{customer,number}')::int", "doc #>> '{customer,address,country}'", "doc #>> '{customer,address,city}'",
	}
}

// querier answers in the language of its system.
type querier func(ctx context.Context, query string) (system.Answer, error)

// asking repeats a query, and demands the same answer each time.
func asking(ask querier, query string, want system.Answer) measure.Load {
	return measure.Load{Callers: 1, Operation: func(ctx context.Context, _ int) error {
		answer, err := ask(ctx, query)
		if err != nil {
			return err
		}
		return checkAnswers(want, answer)
	}}
}

// practise returns Freshet's answer once the node has built what it keeps for a query that is asked again and again.
func (s *suite) practise(ctx context.Context, sql string) (answer system.Answer, err error) {
	for range 6 {
		if answer, err = s.freshet.Query(ctx, sql); err != nil {
			return nil, err
		}
	}
	return answer, s.settle(ctx, s.freshet)
}

// askAll returns the turns of Freshet, PostgreSQL and MongoDB on one question.
func (s *suite) askAll(q question, want system.Answer) []measure.Contestant {
	theirs := translations()[q.name]
	// A query leaves no work behind, and the peers have caches of their own: they need neither settling nor warming.
	return []measure.Contestant{
		{Name: "Freshet", System: s.freshet, Turn: asking(s.freshet.Query, q.sql, want).Run},
		{Name: "PostgreSQL", Turn: asking(s.postgres.Query, theirs.postgres, want).Run},
		{Name: "MongoDB", Turn: asking(s.mongo.Collection(mainContainer).Query, theirs.mongo, want).Run},
	}
}

func (s *suite) analytics(ctx context.Context) (rows []measure.Row, err error) {
	if err := s.loadAll(ctx); err != nil {
		return nil, err
	}
	// The peers hold all documents in memory already, and a warm-up would cost them a whole query.
	contest := s.bulk()
	contest.Length = s.reading().Length / 2
	var parts []measure.Row
	for _, q := range questions() {
		if q.sql != freshetGroupBy && !s.wants("analytics") {
			continue
		}
		want, err := s.practise(ctx, q.sql)
		if err != nil {
			return nil, err
		}
		results, err := contest.Run(ctx, s.askAll(q, want)...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", q.name, err)
		}
		parts = append(parts, measure.Row{Name: q.name, Unit: "queries/s"}.Against(results[0], results[1:]...))
		if q.sql == freshetGroupBy {
			row := measure.Row{Name: "group-by", Work: "Count and sum by a nested property, `POST /sql`", Unit: "queries/s", Target: 20}
			rows = append(rows, row.Against(results[0], results[1]))
		}
	}
	row := measure.Row{Name: "analytics", Work: "Five queries on nested data, geometric mean, `POST /sql`", Unit: "queries/s", Target: 30}
	return append(rows, measure.GeometricMean(row, parts...)), nil
}

// checkAfterWrites demands that all three systems still agree.
func (s *suite) checkAfterWrites(ctx context.Context) error {
	want, err := s.freshet.Query(ctx, freshetGroupBy)
	for _, c := range s.askAll(question{"group", freshetGroupBy}, want) {
		if err == nil {
			_, err = c.Turn(ctx, 0)
		}
	}
	if err != nil {
		return fmt.Errorf("after the writes: %w", err)
	}
	return nil
}
