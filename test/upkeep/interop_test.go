//go:build interop

package upkeep

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/freshetdb/freshet/lake/laketest"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

func TestObjectStoresServeSQLAndPurge(t *testing.T) {
	for name, serve := range map[string]func(testing.TB) laketest.Server{"S3": laketest.StartS3, "Azure": laketest.StartAzure} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := serve(t)
			described, err := process.NewNode(binary, filepath.Join(t.TempDir(), "data"), "--lake", server.URL)
			if err != nil {
				t.Fatal(err)
			}
			described.Env = server.Env
			n := node{suite.Run(t, described), t}
			n.CreateContainer("db", `{"id":"c"}`)
			suite.Eventually(t, "the lake is claimed", func() error { return n.try(http.MethodPost, path+"/flush", `{}`) })
			n.plantSecret()
			n.CLI("purge", "db.c", "zsecret")
			n.wantNoTrace()
			n.Restart()
			n.wantTheOthers()
			n.wantNoTrace() // the cache now holds every file of the table
		})
	}
}
