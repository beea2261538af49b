package upkeep

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/suite"
)

func TestArchivedRowsOutliveExpiryAndADrop(t *testing.T) {
	n := start(t, `{"id":"c","defaultTtl":1,"analyticalStorageTtl":-1}`)
	n.put(`{"id":"expires"}`, `{"id":"stays","ttl":-1}`)
	n.await("one is archived", func(c wire.ContainerStatus) bool { return c.Documents == 1 && c.Archived == 1 })
	n.wantError(n.try(http.MethodDelete, path, `{}`), "?confirm=true")
	n.wantError(n.try(http.MethodPut, path, `{"id":"c","defaultTtl":1}`), "?confirm=true")
	n.Send(http.MethodDelete, path+"?confirm=true", "")
	n.Restart()
	n.CLI("undrop", "db.c")
	n.WantSQL(`SELECT id FROM db.c ORDER BY id`, `[["expires"],["stays"]]`)
	n.Send(http.MethodPut, path+"?confirm=true", `{"id":"c","defaultTtl":1}`)
	n.WantSQL(`SELECT id FROM db.c`, `[["stays"]]`)
}

func TestTimeTravelKeepsOldTypesAndEndsAtANewContainer(t *testing.T) {
	n := start(t, `{"id":"c"}`)
	n.put(`{"id":"a","v":1}`)
	old := fmt.Sprintf(`SELECT v FROM db.c AT (VERSION => %d)`, n.flush())
	n.put(`{"id":"a","v":"text"}`)
	n.flush()
	n.WantSQL(old, `[[1]]`)
	n.Send(http.MethodDelete, path, "")
	n.CreateContainer("db", `{"id":"c"}`)
	n.put(`{"id":"b"}`)
	oldest := fmt.Sprintf("oldest available is version %d,", n.flush())
	n.wantError(n.trySQL(old), oldest)
	n.wantError(n.trySQL(`SELECT * FROM db.c AT (TIMESTAMP => '2001-01-01T00:00:00Z')`), oldest)
}

func TestSyncComesBackWithABackfillUnderWrites(t *testing.T) {
	const definition = `{"id":"c","changeFeedPolicy":{"maxBytes":1048576},"lake":{"sync":%t}}`
	n := start(t, fmt.Sprintf(definition, true))
	n.load(20_000, 1)
	n.flush()
	n.Send(http.MethodPut, path, fmt.Sprintf(definition, false))
	n.wantError(n.trySQL(`SELECT * FROM db.c`), "is off")
	n.load(19_000, 2)
	n.load(19_000, 3)
	suite.Eventually(t, "the feed has dropped changes that the lake lacks", func() error {
		// A reader holds the horizon back, so this one leaves at once.
		feed, err := n.REST.Container("db", "c").Feed(t.Context(), wire.FeedRequest{From: "2001-01-01T00:00:00Z"})
		if errors.Is(err, fault.Gone) {
			return nil
		}
		n.check(err)
		return errors.Join(errors.New("the feed is whole"), feed.Close())
	})
	n.Send(http.MethodPut, path, fmt.Sprintf(definition, true))
	n.load(5_000, 4)
	n.flush()
	n.WantSQL(`SELECT v, count(*) FROM db.c GROUP BY v ORDER BY v`, `[[1,1000],[3,14000],[4,5000]]`)
}
