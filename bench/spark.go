package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/query/spark"
	"github.com/freshetdb/freshet/query/spark/connect"
	"github.com/freshetdb/freshet/query/spark/dialect"
	"github.com/freshetdb/freshet/test/spark/sparktest"
)

// sparkScans read nested fields, a list of structs, and every row's text. Sums are in whole cents.
var sparkScans = []string{
	`SELECT customer.address.country, count(*), CAST(round(sum(total) * 100) AS BIGINT) FROM %s GROUP BY 1 ORDER BY 1`,
	`SELECT status, sum(item.quantity) FROM %s LATERAL VIEW explode(items) AS item GROUP BY 1 ORDER BY 1`,
	`SELECT max(id), max(payment.reference), sum(octet_length(_doc)) FROM %s`,
}

func (s *suite) sparkScan(ctx context.Context) (_ []measure.Row, err error) {
	freshet, err := s.startFreshet(ctx, 1, s.orders)
	if err != nil {
		return nil, err
	}
	defer freshet.Close()
	cluster, err := sparktest.Start(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	address, err := connect.ParseAddress(cluster.Address)
	if err != nil {
		return nil, err
	}
	client, err := connect.Open(address, nil)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	table := func(dir string) string { return "delta." + dialect.Name(spark.Location(dir)) }
	ours, theirs := table(freshet.TableDir(mainContainer)), table(filepath.Join(s.scratch, "written-by-spark"))
	// Delta plans each query with one more job if a table allows deletion vectors, as ours do and Spark's by default do not.
	alike := table(filepath.Join(s.scratch, "written-by-spark-with-vectors"))
	for copied, vectors := range map[string]bool{theirs: false, alike: true} {
		create := fmt.Sprintf("CREATE TABLE %s USING delta TBLPROPERTIES (delta.enableDeletionVectors = %t) AS SELECT * FROM %s", copied, vectors, ours)
		if _, err := askSpark(ctx, client, create); err != nil {
			return nil, err
		}
	}
	agreed, err := scanWithSpark(ctx, client, theirs)
	if err != nil {
		return nil, err
	}
	contestant := func(name, table string) measure.Contestant {
		return measure.Contestant{Name: name, Turn: measure.Load{Callers: 1, Operation: func(ctx context.Context, _ int) error {
			answer, err := scanWithSpark(ctx, client, table)
			if err != nil {
				return err
			}
			return checkAnswers(answer, agreed)
		}}.Run}
	}
	contest := s.reading()
	contest.Length, contest.WarmUp = 5*contest.Length, 30*contest.WarmUp // the JVM is slow to reach its speed
	results, err := contest.Run(ctx, contestant("Freshet", ours), contestant("Spark's Delta writer", theirs), contestant("Spark's Delta writer with vectors", alike))
	if err != nil {
		return nil, err
	}
	plain := measure.Row{Name: "spark-scan", Work: "Three scans by Spark on two workers, of the same rows", Unit: "rounds/s", Target: 1}
	vectors := measure.Row{Name: "spark-scan-vectors", Work: "The same, when both tables allow deletion vectors", Unit: plain.Unit, Target: 1}
	return []measure.Row{plain.Against(results[0], results[1]), vectors.Against(results[0], results[2])}, nil
}

func scanWithSpark(ctx context.Context, client *connect.Client, table string) (all system.Answer, err error) {
	for _, scan := range sparkScans {
		answer, err := askSpark(ctx, client, fmt.Sprintf(scan, table))
		if err != nil {
			return nil, err
		}
		all = append(all, answer...)
	}
	return all, nil
}

func askSpark(ctx context.Context, client *connect.Client, sql string) (answer system.Answer, err error) {
	stream, err := client.Run(ctx, connect.Query{SQL: sql, TimeZone: "UTC"})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	for {
		batch, err := stream.Next()
		if errors.Is(err, io.EOF) {
			return answer, nil
		} else if err != nil {
			return nil, err
		}
		for row := range int(batch.NumRows()) {
			var values []string
			for _, column := range batch.Columns() {
				values = append(values, strings.Clone(column.ValueStr(row)))
			}
			answer = append(answer, values)
		}
	}
}
