package upkeep

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/freshetdb/freshet/api/wire"
)

func (n node) takeLakeAway() (bringBack func()) {
	lake, away := n.status().Lake, filepath.Join(n.t.TempDir(), "away")
	n.check(os.Rename(lake, away))
	return func() { n.check(os.Rename(away, lake)) }
}

func TestLakeThatIsAwayStopsNoWriteAndLosesNoChange(t *testing.T) {
	n := start(t, `{"id":"c","changeFeedPolicy":{"maxBytes":1048576}}`, "--lake", t.TempDir())
	n.load(10, 0)
	n.flush()
	back := n.takeLakeAway()
	n.load(20_000, 1)
	n.load(20_000, 2)
	n.await("the cause shows", func(c wire.ContainerStatus) bool { return c.LagChanges == 40_000 && c.Cause != "" })
	n.WantSQL(`SELECT count(*) FROM sys.sync WHERE cause LIKE '%is gone%'`, `[[1]]`)

	n.Restart()
	n.put(`{"id":"0","v":3}`)
	n.wantError(n.trySQL(`SELECT * FROM db.c AT (VERSION => 0)`), "is gone")
	back()
	n.await("the sync has caught up", caughtUp)
	n.WantSQL(`SELECT v, count(*) FROM db.c GROUP BY v ORDER BY v`, `[[2,19999],[3,1]]`)
	n.WantSQL(`SELECT count(*) FROM db.c AT (VERSION => 0)`, `[[10]]`)
}
