package node_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func TestACopyOfHotColumnsIsPrivateAndGoesWithItsData(t *testing.T) {
	ctx, data := t.Context(), t.TempDir()
	running := nodetest.Start(t, node.Config{Data: data})
	client := restclient.New(running.URL, string(running.Key))
	ask := func(sql string) ([]byte, error) {
		body, err := client.RawSQL(ctx, wire.SQLRequest{SQL: sql}, wire.MediaJSON)
		if err != nil {
			return nil, err
		}
		defer body.Close()
		return io.ReadAll(body)
	}
	copies := func() []string {
		paths, err := filepath.Glob(filepath.Join(data, "cache", "spill", "*", "copies", "*", "*.duckdb"))
		expect.NoError(t, err)
		return paths
	}
	heat := func(name string) (catalog string) {
		asked := 0
		expect.Eventually(t, "a copy of "+name, func() bool {
			asked++ // so that no cached result answers
			sql := fmt.Sprintf("SELECT sum(n) + %d FROM db.%s", asked, name)
			_, err := ask(sql)
			expect.NoError(t, err)
			plan, err := ask("EXPLAIN " + sql)
			expect.NoError(t, err)
			catalog = string(regexp.MustCompile(`freshet#copy\d+`).Find(plan))
			return catalog != ""
		})
		return catalog
	}

	var lines []byte
	for i := range 20_001 {
		lines = fmt.Appendf(lines, `{"id":"%d","n":%[1]d}`+"\n", i)
	}
	var catalog string
	for _, name := range []string{"dropped", "purged"} {
		expect.NoError(t, client.Container("db", name).Create(ctx, map[string]json.RawMessage{}))
		_, err := client.Container("db", name).Import(ctx, lines, bulk.Mode{})
		expect.NoError(t, err)
		catalog = heat(name)
	}
	for _, table := range []string{
		`"` + catalog + `".main.copy`, `"` + catalog + `".copy`, `query_table('"` + catalog + `".main.copy')`,
		"'" + copies()[0] + "'", "read_duckdb('" + copies()[0] + "')", "read_blob('" + copies()[0] + "')",
	} {
		if answer, err := ask("SELECT * FROM " + table + " LIMIT 1"); !errors.Is(err, fault.Invalid) {
			t.Errorf("%s gives %.100s, %v", table, answer, err)
		}
	}

	expect.NoError(t, client.Container("db", "dropped").Drop(ctx))
	expect.Eventually(t, "the end of the dropped container's copy", func() bool { return len(copies()) == 1 })
	if heat("purged") != catalog {
		t.Error("the other container lost its copy")
	}
	expect.NoError(t, client.Call(ctx, http.MethodPost, restclient.ContainerPath("db", "purged")+"/purge", wire.PurgeRequest{IDs: []string{"7"}}, nil))
	if left := copies(); len(left) > 0 {
		t.Errorf("the purge left %s", left)
	}
}
