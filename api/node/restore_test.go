package node_test

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/freshetdb/freshet/api/backup"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/lake/laketest"
)

func onObjectStore(t *testing.T) (node.Config, *laketest.Faulty) {
	store := laketest.NewFaulty(laketest.NewMemory())
	return node.Config{
		Data: filepath.Join(t.TempDir(), "data"), Lake: "s3://bucket/lake",
		OpenLakeURL: func(context.Context, string) (lake.Store, error) { return store, nil },
	}, store
}

func backUpOneDocument(t *testing.T) string {
	config, _ := onObjectStore(t)
	running, err := node.Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer running.Close()
	client := restclient.New(running.URL, string(running.Key))
	for _, path := range []string{"/dbs", "/dbs/a/colls", "/dbs/a/colls/a/docs", "/flush"} {
		if err := client.Call(t.Context(), http.MethodPost, path, map[string]string{"id": "a"}, nil); err != nil {
			t.Fatal(err)
		}
	}
	dir := filepath.Join(t.TempDir(), "backup")
	_, err = backup.Receive(dir, func() (io.ReadCloser, string, error) { return client.Backup(t.Context()) })
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestRestoreAndRecoverySurviveALakeThatGoesAwayAtAnyStep(t *testing.T) {
	dir := backUpOneDocument(t)
	for step, struck := 1, true; struck; step++ {
		config, store := onObjectStore(t)
		struck = false
		for _, command := range []func() error{
			func() error { _, err := node.Restore(t.Context(), dir, config); return err },
			func() error {
				_, err := node.Recover(t.Context(), config, func(node.Survivor) error { return nil })
				return err
			},
		} {
			store.Inject(laketest.CrashAfter, step)
			err := command()
			if struck = store.Heal() || struck; err != nil {
				err = command()
			}
			if err != nil {
				t.Fatalf("after a crash at step %d: %v", step, err)
			}
		}
		if checked, err := node.Check(t.Context(), config); err != nil || checked.Documents != 1 {
			t.Fatalf("after a crash at step %d: %+v, %v", step, checked, err)
		}
	}
}
