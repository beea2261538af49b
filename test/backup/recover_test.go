package backup_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

func TestASurvivorBehindTheLakeRecoversAndFencesTheOthers(t *testing.T) {
	t.Parallel()
	lake := t.TempDir()
	first := suite.Start(t, binary, "--lake", lake)
	second, survivor := first.Join(), first.Join()
	events, purged := archive(t, first, "events"), archive(t, first, "purged")
	orders := first.CreateContainer("db", `{"id":"orders"}`)
	first.CreateContainer("db", `{"id":"empty"}`)
	suite.Eventually(t, "the survivor's feed has forgotten too", func() error {
		if feed := survivor.CLI("feed", "db.purged", "--from", "beginning", "--all-versions"); strings.Contains(feed, "old") {
			return fmt.Errorf("it has %s", feed)
		}
		return nil
	})
	survivor.Restart() // so that its checkpoint has the horizons
	put(first, orders, `{"id":"a","n":1}`, `{"id":"b","n":2}`)
	first.CLI("flush")
	put(first, orders, `{"id":"only in the log","n":3}`)
	survivor.WantSQL("SELECT count(*) FROM db.orders", "[[3]]")
	survivor.Kill()

	put(first, orders, `{"id":"a","n":"lost","lost":true}`)
	put(first, events, `{"id":"old1","lost":true}`)
	put(first, purged, `{"id":"lost","lost":true}`)
	put(first, first.CreateContainer("db", `{"id":"later"}`), `{"id":"lost"}`)
	first.CLI("flush")
	// As a purge does, leave one table no version that the survivor could go back to.
	truncateHistory(t, lake, "purged")
	if output := succeeds(t, "check", "--data", survivor.Data); !strings.Contains(output, "changes that this node lacks") {
		t.Errorf("check printed %s", output)
	}

	before := files(t, lake)
	fails(t, "--yes", "cluster", "recover", "--data", survivor.Data)
	equal(t, "the lake before the confirmation", fmt.Sprint(files(t, lake)), fmt.Sprint(before))
	// A damaged commit of the last table stops the recovery halfway.
	commits, err := filepath.Glob(filepath.Join(lake, "db", "purged", "_delta_log", "*.json"))
	expect.NoError(t, err)
	flip(t, commits[0], 60)
	fails(t, "damaged", "cluster", "recover", "--yes", "--data", survivor.Data)
	expect.Error(t, survivor.Start(t.Context()), "has not finished")
	flip(t, commits[0], 60)
	succeeds(t, "cluster", "recover", "--yes", "--data", survivor.Data)
	succeeds(t, "check", "--data", survivor.Data)

	// The others still have a majority, and run.
	before = files(t, lake)
	for _, name := range []string{"orders", "later", "empty"} {
		put(first, "/dbs/db/colls/"+name, `{"id":"zombie"}`)
		_, err := process.Output(first.Command(t.Context(), "flush", "db."+name))
		expect.Error(t, err, "belongs to")
	}
	for path, content := range files(t, lake) {
		if before[path] != content && strings.Contains(path, "_delta_log") {
			t.Errorf("a former member wrote %s", path)
		}
	}
	expect.NoError(t, second.Stop())
	first.Kill()
	expect.Error(t, second.Start(t.Context()), "belongs to")
	fails(t, "another member has been recovered", "cluster", "recover", "--yes", "--data", second.Data)

	survivor.Flags = nil
	survivor.Restart()
	survivor.WantSQL("SELECT * EXCLUDE (_ts) FROM db.orders ORDER BY id", `[["a",1],["b",2],["only in the log",3]]`)
	for _, name := range []string{"events", "purged"} {
		survivor.CLI("flush")
		survivor.WantSQL("SELECT id, was, n FROM db."+name+" ORDER BY id", `[["live",null,1],["old1",1.5,null],["old2",2,null]]`)
	}
	put(survivor, survivor.CreateContainer("db", `{"id":"later"}`), `{"id":"new"}`)
	for _, name := range []string{"orders", "events", "purged", "later"} {
		if all := lakeRows(t, survivor, lake, name) + survivor.SQL("DESCRIBE db."+name); strings.Contains(all, "lost") {
			t.Errorf("%s has merged the histories: %s", name, all)
		}
	}
	expect.NoError(t, os.RemoveAll(second.Data))
	newcomer := survivor.Join()
	newcomer.Send(http.MethodGet, orders+"/docs/b", "")
	newcomer.WantSQL("SELECT count(*) FROM db.events", "[[3]]")
	newcomer.StopAndCheck()
	survivor.StopAndCheck()
}

// The lake is at a position that the node has too, but with other changes.
func TestRecoveryDoesNotTrustAPositionAlone(t *testing.T) {
	t.Parallel()
	lake, forked := t.TempDir(), filepath.Join(t.TempDir(), "data")
	n := suite.Start(t, binary, "--lake", lake, "--sync-interval", "1h")
	orders := n.CreateContainer("db", `{"id":"orders"}`)
	put(n, orders, `{"id":"common"}`)
	n.CLI("flush")
	expect.NoError(t, n.Stop())
	expect.NoError(t, os.CopyFS(forked, os.DirFS(n.Data)))
	copied := filepath.Join(t.TempDir(), "lake")
	expect.NoError(t, os.CopyFS(copied, os.DirFS(lake)))
	survivor := suite.Run(t, describe(t, forked, "--lake", copied))
	put(survivor, orders, `{"id":"mine"}`)
	survivor.Kill()
	n.Restart()
	put(n, orders, `{"id":"theirs"}`)
	n.CLI("flush")
	n.Kill()

	fails(t, "changes that this node lacks", "check", "--data", forked, "--lake", lake)
	if output := succeeds(t, "cluster", "recover", "--yes", "--data", forked, "--lake", lake); !strings.Contains(output, "was ahead") {
		t.Errorf("recover printed %s", output)
	}
	survivor.Flags = nil
	survivor.Restart()
	survivor.WantSQL("SELECT id FROM db.orders ORDER BY id", `[["common"],["mine"]]`)
	equal(t, "the lake", lakeRows(t, survivor, lake, "orders"), `[{common 1 {"id":"common"}} {mine 2 {"id":"mine"}}]`)
	survivor.StopAndCheck()
}

func TestASurvivorWhoseLakeIsLostRecoversOntoANewOne(t *testing.T) {
	lost, fresh := t.TempDir(), t.TempDir()
	first := suite.Start(t, binary, "--lake", lost)
	survivor := first.Join()
	archive(t, first, "c")
	survivor.WantSQL(`SELECT count(*) FROM db.c`, "[[3]]")
	first.Kill()
	survivor.Kill()
	expect.NoError(t, os.RemoveAll(lost))

	fails(t, "--lake", "cluster", "recover", "--data", survivor.Data, "--yes")
	if said := succeeds(t, "cluster", "recover", "--data", survivor.Data, "--lake", fresh, "--yes"); !strings.Contains(said, "archived rows") {
		t.Errorf("the loss is not named:\n%s", said)
	}
	survivor.Flags = nil
	survivor.Restart()
	survivor.CLI("flush")
	// The archived rows come back only if the survivor's feed still has them.
	survivor.WantSQL(`SELECT id FROM db.c WHERE id NOT LIKE 'old%'`, `[["live"]]`)
	if rows := lakeRows(t, survivor, fresh, "c"); !strings.Contains(rows, `{"id":"live","n":1}`) {
		t.Errorf("the new lake has %s", rows)
	}
}
