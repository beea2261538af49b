// Package control tests, on real processes, what keeps queries in check: limits, cancellation, budgets and the cache.
package control

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

const orders = "/dbs/shop/colls/orders"

func startShop(t *testing.T, flags ...string) *suite.Node {
	t.Helper()
	node := suite.Start(t, binary, append(flags, "--sync-interval", "1h")...)
	fillShop(node)
	return node
}

func fillShop(node *suite.Node) {
	node.CreateContainer("shop", `{"id":"orders"}`)
	node.Send(http.MethodPost, orders+"/docs", `{"id":"a","n":1}`)
}

func clientWithKey(node *suite.Node, name string, flags ...string) *restclient.Client {
	return restclient.New(node.URL(), strings.TrimSpace(node.CLI(append([]string{"keys", "create", name}, flags...)...)))
}

type answer struct {
	Columns, Rows json.RawMessage
	Stats         query.Stats
}

func ask(t *testing.T, client *restclient.Client, request wire.SQLRequest) (a answer, err error) {
	body, err := client.RawSQL(t.Context(), request, wire.MediaJSON)
	if err != nil {
		return a, err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err == nil {
		err = json.Unmarshal(text, &a)
	}
	return a, err
}

func sql(text string) wire.SQLRequest { return wire.SQLRequest{SQL: text} }
