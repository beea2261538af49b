// Package ways_test puts the same SQL through every way into a real node.
package ways_test

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

const null = "NULL"

// way runs a statement, and returns its cells as text.
type way func(ctx context.Context, sql string) ([][]string, error)

// eachWay runs a subtest for every way in, connected with the key.
func eachWay(t *testing.T, node *suite.Node, key string, test func(*testing.T, way)) {
	for _, w := range []struct {
		name    string
		connect func(*testing.T, *suite.Node, string) way
	}{{"rest", overREST}, {"command", overCommand}, {"grpc", overGRPC}, {"flight", overFlight}, {"postgres", overPostgres}} {
		t.Run(w.name, func(t *testing.T) { test(t, w.connect(t, node, key)) })
	}
}

func newKey(node *suite.Node, flags ...string) string {
	return strings.TrimSpace(node.CLI(append([]string{"keys", "create"}, flags...)...))
}

func jsonCell(value json.RawMessage) string {
	text := null
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func overREST(_ *testing.T, node *suite.Node, key string) way {
	rest := restclient.New(node.URL(), key)
	return func(ctx context.Context, sql string) (all [][]string, err error) {
		rows, err := rest.SQL(ctx, wire.SQLRequest{SQL: sql})
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		for row, err := range rows.All() {
			if err != nil {
				return nil, err
			}
			var cells []string
			for _, value := range row {
				cells = append(cells, jsonCell(value))
			}
			all = append(all, cells)
		}
		return all, nil
	}
}

func overCommand(_ *testing.T, node *suite.Node, key string) way {
	return func(ctx context.Context, sql string) (all [][]string, err error) {
		command := node.Command(ctx, "sql", "--format", "json", "--", sql)
		command.Env = append(command.Env, "FRESHET_KEY="+key)
		output, err := process.Output(command)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(output) {
			var cells []string
			members := json.NewDecoder(strings.NewReader(line))
			for _, err = members.Token(); err == nil && members.More(); {
				var value json.RawMessage
				if _, err = members.Token(); err == nil {
					err = members.Decode(&value)
				}
				cells = append(cells, jsonCell(value))
			}
			if err != nil {
				return nil, err
			}
			all = append(all, cells)
		}
		return all, nil
	}
}

func arrowCells(batches array.RecordReader) (all [][]string, err error) {
	defer batches.Release()
	for batches.Next() {
		for row := range int(batches.RecordBatch().NumRows()) {
			var cells []string
			for _, column := range batches.RecordBatch().Columns() {
				if column.IsNull(row) {
					cells = append(cells, null)
				} else {
					cells = append(cells, strings.Clone(column.ValueStr(row)))
				}
			}
			all = append(all, cells)
		}
	}
	return all, batches.Err()
}

func overGRPC(t *testing.T, node *suite.Node, key string) way {
	c, err := client.Connect(t.Context(), client.Config{Addresses: []string{node.Addresses["grpc"]}, Key: key})
	expect.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	return func(ctx context.Context, sql string) ([][]string, error) {
		stream, err := c.QueryArrow(ctx, sql)
		if err != nil {
			return nil, err
		}
		defer stream.Close()
		batches, err := ipc.NewReader(stream)
		if err != nil {
			return nil, err
		}
		return arrowCells(batches)
	}
}

func overFlight(t *testing.T, node *suite.Node, key string) way {
	c, err := flightsql.NewClient(node.Addresses["grpc"], nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials()))
	expect.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	return func(ctx context.Context, sql string) ([][]string, error) {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+key)
		info, err := c.Execute(ctx, sql)
		if err != nil {
			return nil, err
		}
		batches, err := c.DoGet(ctx, info.Endpoint[0].Ticket)
		if err != nil {
			return nil, err
		}
		return arrowCells(batches)
	}
}

// overPostgres uses the extended protocol, which takes one statement, as the other ways do.
func overPostgres(t *testing.T, node *suite.Node, key string) way {
	host, port, err := net.SplitHostPort(node.Addresses["pg"])
	expect.NoError(t, err)
	config, err := pgx.ParseConfig("host=" + host + " port=" + port + " user=freshet dbname=freshet sslmode=disable")
	expect.NoError(t, err)
	config.Password = key
	connection, err := pgx.ConnectConfig(t.Context(), config)
	expect.NoError(t, err)
	t.Cleanup(func() { connection.Close(context.Background()) })
	return func(ctx context.Context, sql string) (all [][]string, err error) {
		result := connection.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil).Read()
		for _, row := range result.Rows {
			cells := make([]string, len(row))
			for i, value := range row {
				if cells[i] = string(value); value == nil {
					cells[i] = null
				}
			}
			all = append(all, cells)
		}
		return all, result.Err
	}
}
