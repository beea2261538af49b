package backup_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var etags = regexp.MustCompile(`"_etag":"\\"[^"]*""`)

func contents(n *suite.Node, container string) string {
	return n.SQL("SELECT * FROM db."+container+" ORDER BY id") + n.SQL("DESCRIBE db."+container) + n.CLI("schema", "db."+container) +
		etags.ReplaceAllString(n.CLI("export", "db."+container), "")
}

func TestARestoreEqualsTheOriginalInANewEpoch(t *testing.T) {
	t.Parallel()
	original := suite.Start(t, binary, "--sync-interval", "1h")
	archive(t, original, "events")
	original.Send(http.MethodDelete, archive(t, original, "again")+"?confirm=true", "")
	put(original, original.CreateContainer("db", `{"id":"again"}`), `{"id":"successor"}`)
	orders := original.CreateContainer("db", `{"id":"orders","lake":{"pins":{"/price":"decimal(9,2)"}}}`)
	put(original, orders, `{"id":"a","Name":1}`, `{"id":"b","name":"x","price":1.5}`, `{"id":"c"}`)
	original.CLI("flush")
	put(original, orders, `{"id":"a","price":2}`) // the name that came first is now only in the schema's state
	original.CLI("flush")
	put(original, orders, `{"id":"c","late":true}`) // the lake lags
	var change struct{ Token string }
	expect.NoError(t, json.NewDecoder(strings.NewReader(original.CLI("feed", "db.orders", "--group", "mirror"))).Decode(&change))
	var document struct {
		ETag string `json:"_etag"`
	}
	expect.NoError(t, json.Unmarshal([]byte(original.Send(http.MethodGet, orders+"/docs/b", "")), &document))

	dir, data := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "data")
	original.CLI("backup", dir)
	before := files(t, dir)
	succeeds(t, "restore", dir, "--data", data)
	succeeds(t, "check", "--data", data)
	restored := suite.Run(t, describe(t, data))
	equal(t, "the key", restored.Key, original.Key)
	for _, name := range []string{"orders", "events", "again"} {
		equal(t, name, contents(restored, name), contents(original, name))
		equal(t, "the lake of "+name, lakeRows(t, restored, filepath.Join(data, "lake"), name), lakeRows(t, original, filepath.Join(original.Data, "lake"), name))
	}
	restored.WantSQL("SELECT id FROM db.events ORDER BY id", `[["live"],["old1"],["old2"]]`)
	restored.WantSQL("SELECT name_1, price FROM db.orders WHERE id = 'b'", `[["x",1.50]]`)
	restored.Send(http.MethodDelete, "/dbs/db/colls/again", "")
	restored.CLI("flush")

	_, err := restored.REST.Do(t.Context(), http.MethodPut, orders+"/docs/b", suite.Header("If-Match", document.ETag), strings.NewReader(`{"id":"b"}`))
	expect.Error(t, err, "etag")
	_, err = process.Output(restored.Command(t.Context(), "feed", "db.orders", "--from", change.Token))
	expect.Error(t, err, "another epoch")
	_, err = process.Output(restored.Command(t.Context(), "feed", "db.orders", "--group", "mirror"))
	expect.Error(t, err, "reset the group")
	_, err = process.Output(restored.Command(t.Context(), "status"))
	expect.Error(t, err, "has 1 problem")
	restored.CLI("groups", "reset", "db.orders", "mirror")
	if lines := strings.Count(restored.CLI("feed", "db.orders", "--group", "mirror"), "\n"); lines != 3 {
		t.Errorf("the group got %d documents after its reset, want 3", lines)
	}
	restored.StopAndCheck()

	equal(t, "the backup after a restore", fmt.Sprint(files(t, dir)), fmt.Sprint(before))
	expect.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestADroppedContainerComesBackAfterTwoRestores(t *testing.T) {
	t.Parallel()
	n := suite.Start(t, binary)
	n.Send(http.MethodDelete, archive(t, n, "events")+"?confirm=true", "")
	for range 2 {
		n.CLI("flush")
		dir := filepath.Join(t.TempDir(), "backup")
		n.CLI("backup", dir)
		described := describe(t, filepath.Join(t.TempDir(), "data"))
		succeeds(t, "restore", dir, "--data", described.Data, "--lake", t.TempDir())
		described.Key = string(auth.NewSecret())
		described.Env = []string{"FRESHET_KEY=" + described.Key}
		n = suite.Run(t, described)
	}
	n.CLI("undrop", "db.events")
	n.WantSQL("SELECT id, was FROM db.events ORDER BY id", `[["live",null],["old1",1.5],["old2",2]]`)
	n.CLI("flush")
	n.StopAndCheck()
}

func TestBackupsThroughAFollowerUnderLoadAreConsistent(t *testing.T) {
	t.Parallel()
	leader := suite.Start(t, binary, "--sync-interval", "20ms")
	path := leader.CreateContainer("db", `{"id":"accounts","partitionKey":{"paths":["/bank"]},"changeFeedPolicy":{"maxBytes":1}}`)
	follower := leader.Join()
	var acknowledged atomic.Int64
	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop()
	writers.Go(func() {
		random := rand.New(rand.NewPCG(1, 2))
		for round := int64(1); ctx.Err() == nil; round++ {
			const upsert = `{"operationType":"Upsert","resourceBody":{"id":"%c%d","bank":"b","amount":%d,"round":%d}}`
			pair, amount := random.IntN(200), random.IntN(1000)
			body := fmt.Sprintf("["+upsert+","+upsert+"]", 'a', pair, amount, round, 'b', pair, -amount, round)
			header := suite.Header("x-ms-cosmos-is-batch-request", "true", "x-ms-cosmos-batch-atomic", "true", "x-ms-documentdb-partitionkey", `["b"]`)
			if response, err := leader.REST.Do(ctx, http.MethodPost, path+"/docs", header, strings.NewReader(body)); err == nil {
				_ = response.Body.Close()
				acknowledged.Store(round)
			}
		}
	})
	taken := map[string]int64{}
	for i := range int64(3) {
		suite.Eventually(t, "more batches are written", func() error {
			if acknowledged.Load() < 200*(i+1) {
				return fmt.Errorf("%d so far", acknowledged.Load())
			}
			return nil
		})
		dir := filepath.Join(t.TempDir(), "backup")
		taken[dir] = acknowledged.Load()
		follower.CLI("backup", dir)
	}
	stop()
	for dir, round := range taken {
		data := filepath.Join(t.TempDir(), "data")
		succeeds(t, "restore", dir, "--data", data)
		restored := suite.Run(t, describe(t, data))
		restored.WantSQL(fmt.Sprintf("SELECT sum(amount) = 0, count(*) = count(DISTINCT id), max(round) >= %d FROM db.accounts", round), "[[true,true,true]]")
		if members := restored.CLI("cluster", "--json"); strings.Count(members, `"role"`) != 1 {
			t.Errorf("the restored cluster is %s", members)
		}
		restored.StopAndCheck()
	}
}

func TestWhatBackupAndRestoreRefuse(t *testing.T) {
	t.Parallel()
	n := suite.Start(t, binary)
	put(n, n.CreateContainer("db", `{"id":"c"}`), `{"id":"a"}`)
	n.CLI("flush")
	dir, data := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "data")
	var reader auth.Key
	expect.NoError(t, n.REST.Call(t.Context(), http.MethodPost, "/keys", auth.Key{Name: "reader", ReadOnly: true}, &reader))
	_, err := process.Output(binary.Command(t.Context(), []string{"FRESHET_URL=" + n.URL(), "FRESHET_KEY=" + string(reader.Secret)}, "backup", dir))
	expect.Error(t, err, "master key")
	n.CLI("backup", dir)
	_, err = process.Output(n.Command(t.Context(), "backup", dir))
	expect.Error(t, err, "is not empty")

	fails(t, "a node is running", "check", "--data", n.Data)
	fails(t, "a node is running", "cluster", "recover", "--yes", "--data", n.Data)
	fails(t, "not the data folder", "check", "--data", data)
	fails(t, "is not empty", "restore", dir, "--data", dir)
	lake := filepath.Join(n.Data, "lake")
	lakeBefore := files(t, lake)
	fails(t, "is in use", "restore", dir, "--data", data, "--lake", lake)
	equal(t, "the lake that was refused", fmt.Sprint(files(t, lake)), fmt.Sprint(lakeBefore))
	for path, content := range files(t, dir) {
		flip(t, path, len(content)/2)
		fails(t, "damaged", "restore", dir, "--data", data)
		flip(t, path, len(content)/2)
	}
	// A file where the table belongs fails the restore halfway.
	blocked := t.TempDir()
	expect.NoError(t, os.WriteFile(filepath.Join(blocked, "db"), nil, 0o600))
	fails(t, "not a directory", "restore", dir, "--data", data, "--lake", blocked)
	if left := files(t, blocked); len(left) != 1 {
		t.Errorf("a failed restore left %v", left)
	}
	expect.NoError(t, os.Remove(filepath.Join(dir, "manifest.json")))
	fails(t, "interrupted", "restore", dir, "--data", data)
	if _, err := os.Stat(data); !os.IsNotExist(err) {
		t.Errorf("the failed restores left a data folder: %v", err)
	}

	parquet, err := filepath.Glob(filepath.Join(lake, "db", "c", "*.parquet"))
	expect.NoError(t, err)
	expect.NoError(t, os.Remove(parquet[0]))
	_, err = process.Output(n.Command(t.Context(), "backup", data))
	expect.Error(t, err, "has left the lake")
	if _, err := os.Stat(data); !os.IsNotExist(err) {
		t.Errorf("the failed backup left its folder: %v", err)
	}
}
