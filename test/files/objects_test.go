//go:build interop

package files

import (
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/lake/cloud"
	"github.com/freshetdb/freshet/lake/laketest"
)

func TestSourcesInObjectStores(t *testing.T) {
	for name, start := range map[string]func(testing.TB) laketest.Server{"SeaweedFS": laketest.StartS3, "Azurite": laketest.StartAzure} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			server.Setenv(t)
			under := func(prefix string) string { return strings.Replace(server.URL, "://lake/", "://lake/"+prefix+"/", 1) }
			store, err := cloud.Open(t.Context(), under("taxi"))
			expect.NoError(t, err)
			defer store.Close()
			put := func(name, content string) { expect.NoError(t, store.Put(t.Context(), name, []byte(content))) }
			put("rides/year=2023/a.csv", "n\n1\n")
			put("rides/year=2024/a.csv", "n\n2\n")
			put("rides/_SUCCESS", "done")
			put("rides2/a.csv", "n\n100\n")

			config := node.Config{Data: t.TempDir(), Lake: under("tables"), External: []string{"taxi=" + under("taxi")}, OpenLakeURL: cloud.Open}
			r := startRig(t, "", config)
			r.expect("CREATE EXTERNAL TABLE rides WITH (LOCATION = 'rides', DATA_SOURCE = taxi, FILE_FORMAT = CSV)", "")
			r.expect("FROM rides ORDER BY n", "1 | 2023\n2 | 2024")
			r.expect("SELECT sum(n) FROM OPENROWSET(BULK '**/a.csv', DATA_SOURCE = taxi)", "103")
			put("rides/year=2024/a.csv", "n\n3\n")
			r.expect("SELECT n FROM rides WHERE year = 2024", "3")

			const write = " WITH (LOCATION = 'sums/', DATA_SOURCE = taxi, FILE_FORMAT = PARQUET) AS SELECT sum(n) AS n FROM rides"
			r.expect("CREATE EXTERNAL TABLE sums"+write, "")
			r.expect("FROM sums", "4")
			if a := r.sql("CREATE EXTERNAL TABLE again" + write); a.Code != "Conflict" {
				t.Errorf("writing over files: %s", a)
			}
			if a := r.sql("FROM OPENROWSET(BULK '../tables/**', DATA_SOURCE = taxi, FORMAT = JSON)"); a.Code != "BadRequest" {
				t.Errorf("leaving the source: %s", a)
			}

			expect.NoError(t, r.node.Close())
			config.External = []string{"taxi=" + config.Lake}
			if running, err := node.Start(t.Context(), config); err == nil {
				expect.NoError(t, running.Close())
				t.Error("the lake was taken for a source")
			} else if !strings.Contains(err.Error(), "overlaps") {
				t.Error(err)
			}
		})
	}
}
