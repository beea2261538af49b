package formats_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

// No state of the lake may stop writes, so here the node starts.
func TestNewerTableIsLeftUntouched(t *testing.T) {
	dir, kept := unpack(t, presentArchive)
	location := filepath.Join(dir, "data/lake")
	var marker struct{ Cluster string }
	expect.NoError(t, json.Unmarshal(read(t, filepath.Join(location, "_freshet.json")), &marker))
	opened, err := lake.Open(t.Context(), location, lake.Options{})
	expect.NoError(t, err)
	expect.NoError(t, opened.Claim(t.Context(), marker.Cluster))
	table := opened.Table(lake.TableDir("shop", "orders"))
	latest, err := table.Refresh(t.Context())
	expect.NoError(t, err)
	record := ageMember("format")([]byte(latest.Properties["freshet.table"]))
	_, err = table.Commit(t.Context(), latest, lake.Commit{Operation: "UPGRADE", Properties: map[string]string{"freshet.table": string(record)}})
	expect.NoError(t, errors.Join(err, opened.Close()))
	before := fingerprints(t, filepath.Join(location, "shop/orders"))

	described := describe(t, dir, "data")
	described.Key = kept.Key
	n := suite.Run(t, described)
	n.Send("POST", orders+"/docs", `{"id":"served"}`)
	for _, args := range [][]string{{"flush", "shop.orders"}, {"sql", "FROM shop.orders"}} {
		_, err := process.Output(n.Command(t.Context(), args...))
		expect.Error(t, err, fmt.Sprint("format ", newer), "upgrade")
	}
	expect.NoError(t, n.Stop())
	if changes := cmp.Diff(before, fingerprints(t, filepath.Join(location, "shop/orders"))); changes != "" {
		t.Errorf("the node touched the table:\n%s", changes)
	}
}
