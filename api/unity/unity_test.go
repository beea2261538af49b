package unity_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/unity"
	"github.com/freshetdb/freshet/internal/fault"
)

type catalog struct {
	t    *testing.T
	node *node.Node
	rest *restclient.Client
}

func open(t *testing.T) catalog {
	running := nodetest.Start(t, node.Config{Data: filepath.Join(t.TempDir(), "my dätä"), SyncInterval: 24 * time.Hour})
	c := catalog{t, running, restclient.New(running.URL, string(running.Key))}
	c.post("/dbs", `{"id":"shop"}`, `{"id":"staff"}`)
	c.post("/dbs/shop/colls", `{"id":"orders"}`, `{"id":"unsynced","lake":{"sync":false}}`)
	c.post("/dbs/staff/colls", `{"id":"pay"}`)
	return c
}

func (c catalog) post(path string, bodies ...string) {
	c.t.Helper()
	for _, body := range bodies {
		if err := c.rest.Call(c.t.Context(), http.MethodPost, path, json.RawMessage(body), nil); err != nil {
			c.t.Fatal(err)
		}
	}
}

func get[T any](c catalog, path string) (answer T) {
	c.t.Helper()
	if err := c.rest.Call(c.t.Context(), http.MethodGet, unity.Path+path, nil, &answer); err != nil {
		c.t.Fatalf("%s: %v", path, err)
	}
	return answer
}

func (c catalog) wantNames(kind, query string, want ...string) {
	c.t.Helper()
	var got []string
	for _, listed := range get[map[string][]struct{ Name string }](c, "/"+kind+query)[kind] {
		got = append(got, listed.Name)
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("%s%s: got %q, want %q", kind, query, got, want)
	}
}

func (c catalog) wantRefusal(method, path string, want error, text string) {
	c.t.Helper()
	if err := c.rest.Call(c.t.Context(), method, unity.Path+path, nil, nil); !errors.Is(err, want) || !strings.Contains(err.Error(), text) {
		c.t.Errorf("%s %s: got %v, want %v with %q", method, path, err, want, text)
	}
}

type table struct {
	Name     string
	Schema   string `json:"schema_name"`
	ID       string `json:"table_id"`
	Location string `json:"storage_location"`
	Columns  []struct {
		Name string
		Type string `json:"type_text"`
	}
}

func TestATableIsInTheLakeWhenItIsDescribed(t *testing.T) {
	c := open(t)
	folder := filepath.Join(c.node.Lake, "shop", "orders")
	wantVersion := func(version int, columns string) {
		t.Helper()
		got := get[table](c, "/tables/any.shop.orders")
		if got.Location != "file://"+folder || fmt.Sprint(got.Columns) != columns {
			t.Errorf("got %+v, want the columns %s", got, columns)
		}
		if _, err := os.Stat(filepath.Join(folder, "_delta_log", fmt.Sprintf("%020d.json", version))); err != nil {
			t.Error(err)
		}
	}
	wantVersion(0, "[{id string} {_ts timestamp} {_seq bigint} {_doc string}]")
	c.post("/dbs/shop/colls/orders/docs", `{"id":"a","to":{"zip code":1},"items":[1.5]}`)
	wantVersion(1, "[{id string} {to struct<`zip code`:bigint>} {items array<double>} {_ts timestamp} {_seq bigint} {_doc string}]")

	loaded := get[struct {
		Metadata struct {
			Location string
			ID       uuid.UUID `json:"table-uuid"`
		}
	}](c, "/delta/v1/catalogs/any/schemas/shop/tables/orders").Metadata
	if !strings.HasSuffix(loaded.Location, "/my%20d%C3%A4t%C3%A4/lake/shop/orders") || loaded.ID.String() != get[table](c, "/tables/any.shop.orders").ID {
		t.Errorf("Delta's route gives %+v", loaded)
	}
}

// The requests are those of UCProxy in the connector's source, and the members those that it reads without a check.
func TestTheSparkConnectorGetsWhatItReads(t *testing.T) {
	c := open(t)
	c.post("/dbs/shop/colls", `{"id":"streamed","lake":{"changeDataFeed":true}}`)
	c.post("/dbs/shop/colls/streamed/docs", `{"id":"a","untyped":null,"l":[1]}`)
	c.wantNames("schemas", "?catalog_name=own&max_results=0", "shop", "staff")
	c.wantNames("tables", "?catalog_name=own&schema_name=shop&max_results=0", "orders", "streamed")
	const streamed = "/tables/own.shop.streamed?read_streaming_table_as_managed=true&read_materialized_view_as_managed=true"
	for path, members := range map[string][]string{
		"/schemas/own.shop": {"name", "properties"},
		streamed:            {"table_id", "table_type", "data_source_format", "storage_location", "columns", "properties", "created_at"},
	} {
		got := get[map[string]any](c, path)
		for _, member := range members {
			if got[member] == nil {
				t.Errorf("%s has no %s", path, member)
			}
		}
	}
	// The columns are those of the Delta log.
	if got := fmt.Sprint(get[table](c, streamed).Columns); got != "[{id string} {l array<bigint>} {_ts timestamp} {_seq bigint} {_doc string}]" {
		t.Errorf("the columns are %s", got)
	}
	c.post(unity.Path+"/temporary-table-credentials", `{"table_id":"any","operation":"READ_WRITE"}`)
}

func TestNames(t *testing.T) {
	c := open(t)
	c.wantNames("catalogs", "", "freshet")
	c.wantNames("schemas", "?catalog_name=freshet", "shop", "staff")
	c.wantNames("tables", "?catalog_name=freshet&schema_name=SHOP", "orders")

	c.post("/dbs", `{"id":"shop.eu"}`)
	c.post("/dbs/shop.eu/colls", `{"id":"old"}`)
	c.post("/dbs/shop/colls", `{"id":"eu.old"}`, "{\"id\":\"50% `Größe`\"}")
	for name, want := range map[string]string{
		"Shop.ORDERS": "shop/orders", "`shop.eu`.old": "shop.eu/old", "shop.`eu.old`": "shop/eu.old",
		"shop.50% `Größe`": "shop/50% `Größe`", "shop.`50% ``Größe```": "shop/50% `Größe`",
	} {
		if got := get[table](c, "/tables/freshet."+url.PathEscape(name)); got.Schema+"/"+got.Name != want {
			t.Errorf("%s is %+v, want %s", name, got, want)
		}
	}
	c.wantRefusal(http.MethodGet, "/tables/freshet.shop.eu.old", fault.Invalid, "two containers")
	c.wantRefusal(http.MethodGet, "/tables/freshet.shop.missing", fault.NotFound, "shop.missing")
	c.wantRefusal(http.MethodGet, "/tables/freshet.shop.unsynced", fault.Invalid, "sync")
	c.wantRefusal(http.MethodDelete, "/tables/freshet.shop.orders", fault.Forbidden, "read-only")
}

func TestAKeySeesOnlyItsDatabase(t *testing.T) {
	c := open(t)
	var key auth.Key
	if err := c.rest.Call(t.Context(), http.MethodPost, "/keys", auth.Key{Name: "reports", ReadOnly: true, Database: "shop"}, &key); err != nil {
		t.Fatal(err)
	}
	c.rest = restclient.New(c.node.URL, string(key.Secret))
	c.wantNames("schemas", "", "shop")
	if got := get[table](c, "/tables/freshet.shop.orders"); len(got.Columns) == 0 {
		t.Errorf("the empty container is %+v", got)
	}
	for _, path := range []string{"/schemas/freshet.staff", "/tables?schema_name=staff", "/tables/freshet.staff.pay", "/delta/v1/catalogs/freshet/schemas/staff/tables/pay"} {
		c.wantRefusal(http.MethodGet, path, fault.NotFound, "there is no")
	}
	c.rest = restclient.New(c.node.URL, "")
	c.wantRefusal(http.MethodGet, "/catalogs", fault.Unauthorized, "")
}
