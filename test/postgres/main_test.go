// Package postgres tests the PostgreSQL protocol with real clients.
package postgres

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/internal/expect"
)

var orders = []string{
	`{"id":"a","qty":3,"price":2.675,"paid":true,"placed":"2024-01-31T23:30:05.25Z","day":"2024-01-28","address":{"city":"Oslo","geo":{"lat":59.9139}},"tags":["new","gift"]}`,
	`{"id":"b","qty":7,"price":1.23346,"paid":false,"placed":"2024-02-01T08:00:00Z","day":"2024-02-01","address":{"city":"Lima","geo":{"lat":-12.0464}},"tags":[]}`,
	`{"id":"c","qty":-5,"price":17,"paid":true,"placed":"2024-02-01T08:04:00Z","day":"2024-02-29"}`,
	`{"id":"d"}`,
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		expect.NoError(tb, err)
		return value
	}
}

// shop is a node with the containers shop.orders and hr.people.
type shop struct {
	*node.Node
	t    *testing.T
	rest *restclient.Client
}

func start(t *testing.T) *shop {
	t.Helper()
	running := nodetest.Start(t, node.Config{})
	s := &shop{running, t, restclient.New(running.URL, string(running.Key))}
	s.create("shop", "orders", orders...)
	s.create("hr", "people", `{"id":"p","name":"Ada"}`)
	return s
}

func (s *shop) post(path, body string) {
	s.t.Helper()
	expect.NoError(s.t, s.rest.Call(s.t.Context(), http.MethodPost, path, json.RawMessage(body), nil))
}

func (s *shop) create(database, container string, documents ...string) {
	s.t.Helper()
	if s.rest.Call(s.t.Context(), http.MethodGet, restclient.DatabasePath(database), nil, nil) != nil {
		s.post("/dbs", `{"id":"`+database+`"}`)
	}
	s.post(restclient.DatabasePath(database)+"/colls", `{"id":"`+container+`"}`)
	for _, document := range documents {
		s.post(restclient.ContainerPath(database, container)+"/docs", document)
	}
}

func address(n *node.Node, key, options string) string {
	return (&url.URL{Scheme: "postgresql", User: url.UserPassword("freshet", key), Host: n.PGAddress, Path: "freshet", RawQuery: options}).String()
}

func (s *shop) address() string { return address(s.Node, string(s.Key), "") }

// client is a connection that belongs to a test.
type client struct {
	*pgx.Conn
	t *testing.T
}

func connect(t *testing.T, address string) client {
	t.Helper()
	conn := must(pgx.Connect(t.Context(), address))(t)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return client{conn, t}
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// ask sends a simple query. It returns the last result, as "a|b; c|d", or "ERROR" and the code.
func (c client) ask(sql string, spell func(oid uint32, value string) string) (answer string, err error) {
	results, err := c.PgConn().Exec(c.t.Context(), sql).ReadAll()
	if err != nil {
		return "ERROR " + codeOf(err), err
	}
	if len(results) == 0 {
		return "", nil
	}
	last := results[len(results)-1]
	var lines []string
	if strings.Contains(sql, "/*names*/") {
		var names []string
		for _, field := range last.FieldDescriptions {
			names = append(names, field.Name)
		}
		lines = append(lines, strings.Join(names, "|"))
	}
	for _, row := range last.Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			if cells[i] = "NULL"; value != nil {
				cells[i] = spell(last.FieldDescriptions[i].DataTypeOID, string(value))
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, "; "), nil
}

func (c client) want(sql, want string) {
	c.t.Helper()
	if got, err := c.ask(sql, func(_ uint32, value string) string { return value }); got != want {
		c.t.Errorf("%s\n got %s (%v)\nwant %s", sql, got, err, want)
	}
}
