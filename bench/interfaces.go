package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

// wideInterfaces fetches the rows of flight-fetch in every other way. No client converts the values.
func (s *suite) wideInterfaces(ctx context.Context) ([]measure.Row, error) {
	if err := s.loadFreshet(ctx); err != nil {
		return nil, err
	}
	node, rows := s.freshet.Nodes[0], s.orders.size()
	grpc, err := client.Connect(ctx, client.Config{Addresses: []string{node.Addresses["grpc"]}, Key: node.Key})
	if err != nil {
		return nil, err
	}
	defer grpc.Close()
	settings, err := pgconn.ParseConfig("postgresql://freshet@" + node.Addresses["pg"] + "/freshet?sslmode=disable")
	if err != nil {
		return nil, err
	}
	settings.Password = node.Key
	pg, err := pgconn.ConnectConfig(ctx, settings)
	if err != nil {
		return nil, err
	}
	defer pg.Close(ctx)
	way := func(name string, fetch func() error) measure.Contestant {
		return measure.Contestant{Name: name, System: s.freshet, Turn: func(context.Context, time.Duration) (measure.Sample, error) {
			start := time.Now()
			err := fetch()
			return measure.Rate(rows, time.Since(start)), err
		}}
	}
	results, err := s.reading().Run(ctx,
		way("`POST /sql` as CSV", func() error { return fetchCSV(ctx, s.freshet, freshetFetch, rows) }),
		way("gRPC as Arrow", func() error { return fetchArrow(ctx, grpc, rows) }),
		way("PostgreSQL wire as text", func() error { return fetchWire(ctx, pg, 0, rows) }),
		way("PostgreSQL wire as binary", func() error { return fetchWire(ctx, pg, 1, rows) }),
		way("`freshet sql` as CSV", func() error { return printLines(ctx, s.freshet, 1+rows, "sql", "--format", "csv", freshetFetch) }),
		way("`freshet sql` as JSON", func() error { return printLines(ctx, s.freshet, rows, "sql", "--format", "json", freshetFetch) }),
	)
	if err != nil {
		return nil, err
	}
	var parts []measure.Row
	for _, result := range results[1:] {
		parts = append(parts, measure.Row{Name: result.Name, Unit: "rows/s"}.Against(result, results[0]))
	}
	row := measure.Row{Name: "wide-interfaces", Unit: "rows/s", Target: 0.8, Work: "The rows of `flight-fetch` in five other ways, geometric mean"}
	return []measure.Row{measure.GeometricMean(row, parts...)}, nil
}

func fetchCSV(ctx context.Context, freshet *system.Freshet, sql string, rows int) error {
	body, err := freshet.Nodes[0].Client().RawSQL(ctx, wire.SQLRequest{SQL: sql}, wire.MediaCSV)
	if err != nil {
		return err
	}
	defer body.Close()
	var lines lineCounter
	_, err = io.Copy(&lines, body)
	return checkRows(int(lines)-1, rows, err)
}

func fetchArrow(ctx context.Context, grpc *client.Client, rows int) error {
	stream, err := grpc.QueryArrow(ctx, freshetFetch)
	if err != nil {
		return err
	}
	defer stream.Close()
	batches, err := ipc.NewReader(stream)
	if err != nil {
		return err
	}
	defer batches.Release()
	got := 0
	for batches.Next() {
		got += int(batches.RecordBatch().NumRows())
	}
	return checkRows(got, rows, batches.Err())
}

func fetchWire(ctx context.Context, pg *pgconn.PgConn, format int16, rows int) error {
	result, got := pg.ExecParams(ctx, freshetFetch, nil, nil, nil, []int16{format}), 0
	for result.NextRow() {
		got++
	}
	_, err := result.Close()
	return checkRows(got, rows, err)
}

func printLines(ctx context.Context, freshet *system.Freshet, want int, args ...string) error {
	var lines lineCounter
	err := runCommand(ctx, freshet, &lines, args...)
	return checkRows(int(lines), want, err)
}

func runCommand(ctx context.Context, freshet *system.Freshet, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	command := freshet.Nodes[0].Command(ctx, args...)
	command.Stdout, command.Stderr = stdout, &stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("freshet %s: %w: %s", args[0], err, &stderr)
	}
	return nil
}

func checkRows(got, want int, err error) error {
	if err == nil && got != want {
		err = fmt.Errorf("got %d rows of %d", got, want)
	}
	return err
}

type lineCounter int

func (c *lineCounter) Write(text []byte) (int, error) {
	*c += lineCounter(bytes.Count(text, []byte{'\n'}))
	return len(text), nil
}
