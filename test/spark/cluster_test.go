//go:build interop

package spark

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/suite"
)

// The writer changes a and then b, so at any one point a is level with b or one step ahead.
func TestAQueryOnAnyNodeSeesOneFreshPoint(t *testing.T) {
	nodes := rig.Start(t, binary, 1, append([]string{"--spark", cluster.Address}, neverSyncing...)...)
	leader, follower := node{nodes.Nodes[0].Node, t}, node{nodes.Join(nodes.Nodes[0], "--role", "analytics").Node, t}
	leader.create("a", "", `{"id":"0","step":0}`)
	leader.create("b", "", `{"id":"0","step":0}`)
	var acknowledged, round atomic.Int64
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for step := int64(1); ctx.Err() == nil; step++ {
			document := map[string]any{"id": "0", "step": step, "widening": []any{1, 1.5, "text"}[round.Load()]}
			for _, container := range []string{"a", "b"} {
				if err := leader.REST.Call(ctx, http.MethodPut, restclient.ContainerPath("db", container)+"/docs/0", document, nil); err != nil {
					if ctx.Err() == nil {
						t.Error(err)
					}
					return
				}
			}
			acknowledged.Store(step)
		}
	})
	for i, asked := range []node{follower, leader, follower} {
		round.Store(int64(i))
		before := acknowledged.Load()
		var a, b int64
		got := asked.onSpark(`SELECT a.step, b.step FROM db.a, db.b`).text()
		if _, err := fmt.Sscanf(got, "[[%d,%d]]", &a, &b); err != nil || b < before || a != b && a != b+1 {
			t.Errorf("query %d gave %s, after step %d was acknowledged", i, got, before)
		}
	}
}

func awaitBusyWorkers(t *testing.T, want int) {
	t.Helper()
	suite.Eventually(t, fmt.Sprint(want, " workers are busy"), func() error {
		if busy := slices.DeleteFunc(executors(t), func(e executor) bool { return e.ActiveTasks == 0 }); len(busy) != want {
			return fmt.Errorf("%d are", len(busy))
		}
		return nil
	})
}

const (
	endless = `SELECT max(xxhash64(range)) FROM range(10000000000000000)`
	// The maximum of texts takes its rows one at a time, and range then never looks whether it was cancelled.
	deaf = `SELECT max(md5(range::VARCHAR)) FROM range(10000000000000)`
)

func TestATimeLimitStopsTheJob(t *testing.T) {
	n := start(t)
	lastJob := func() (id int) {
		for _, job := range monitor[[]struct{ JobID int }](t, "jobs") {
			id = max(id, job.JobID+1)
		}
		return id
	}
	// A busy machine may need longer to start the job.
	for limit, before := int64(1000), lastJob(); lastJob() == before; limit *= 2 {
		if _, err := n.ask(t.Context(), "spark", wire.SQLRequest{SQL: endless, TimeoutMs: limit}); err == nil || !strings.Contains(err.Error(), "time limit") || limit > 60_000 {
			t.Fatalf("with a limit of %d ms: %v", limit, err)
		}
	}
	awaitNoJobs(t)
}

func awaitNoJobs(t *testing.T) {
	t.Helper()
	suite.Eventually(t, "Spark runs no job", func() error {
		if running := monitor[[]struct{ JobID int }](t, "jobs?status=running"); len(running) > 0 {
			return fmt.Errorf("it runs %v", running)
		}
		return nil
	})
	awaitBusyWorkers(t, 0)
}

func TestFlightSQLChoosesSpark(t *testing.T) {
	n := start(t)
	n.create("c", "", `{"id":"1","n":1,"items":[{"sku":"a"}]}`, `{"id":"2","n":2}`)
	got := run(t, nil, "python3", "-W", "ignore", "-c", `
import sys
from adbc_driver_flightsql import dbapi
options = {"adbc.flight.sql.authorization_header": "Bearer " + sys.argv[2], "adbc.flight.sql.rpc.call_header.engine": "spark"}
with dbapi.connect("grpc://" + sys.argv[1], db_kwargs=options) as connection, connection.cursor() as cursor:
    cursor.execute("SELECT nvl2(n, id, 'none') AS id, items, n + ? AS sum FROM db.c WHERE n < ?", (10, 2))
    print(cursor.fetch_arrow_table().to_pylist())`, n.Addresses["grpc"], n.Key)
	if want := "[{'id': '1', 'items': [{'sku': 'a'}], 'sum': 11}]\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCancellingAQueryStopsItsJob(t *testing.T) { cancelOnceBusy(t, endless) }

func TestATaskThatIgnoresCancellationIsEnded(t *testing.T) {
	skipUnlessFull(t)
	cancelOnceBusy(t, deaf)
}

func cancelOnceBusy(t *testing.T, sql string) {
	n := start(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := n.ask(ctx, "spark", wire.SQLRequest{SQL: sql})
		ended <- err
	}()
	awaitBusyWorkers(t, 2)
	cancel()
	if err := <-ended; err == nil {
		t.Fatal("the endless query ended")
	}
	awaitNoJobs(t)
}

func TestALargeResultStreams(t *testing.T) {
	const rows, wide = 100_000, 6 << 20
	result, err := start(t).REST.SQL(t.Context(), wire.SQLRequest{
		Engine: "spark", SQL: fmt.Sprintf(`SELECT range, repeat('x', CASE WHEN range = 1000 THEN %d ELSE 100 END) FROM range(%d)`, wide, rows),
	})
	expect.NoError(t, err)
	defer result.Close()
	seen, bytes := 0, 0
	for row, err := range result.All() {
		if expect.NoError(t, err); string(row[0]) != strconv.Itoa(seen) {
			t.Fatalf("row %d is %s", seen, row[0])
		}
		seen, bytes = seen+1, bytes+len(row[1])-len(`""`)
	}
	if seen != rows || bytes != (rows-1)*100+wide {
		t.Errorf("got %d rows, with %d bytes", seen, bytes)
	}
}

func TestAQueryOutlivesAWorker(t *testing.T) {
	skipUnlessFull(t)
	n := start(t)
	n.create("c", "", numbered(0, 100, `{"id":"%d","n":%[1]d}`)...)
	n.onSpark(`SELECT max(n) FROM db.c`) // so that the tasks seen below are not those that read the log
	awaitBusyWorkers(t, 0)
	before := executors(t)
	workers, err := cluster.Workers()
	expect.NoError(t, err)
	var query sync.WaitGroup
	defer query.Wait()
	query.Go(func() {
		n.agree(`SELECT n, count(*), max(md5(md5(range::VARCHAR))) AS most FROM range(4000000) JOIN db.c ON range % 100 = n GROUP BY n ORDER BY n`)
	})
	awaitBusyWorkers(t, 2)
	expect.NoError(t, syscall.Kill(-workers[0], syscall.SIGKILL))
	query.Wait()
	suite.Eventually(t, "Spark shows the tasks that were lost", func() error {
		for _, e := range monitor[[]executor](t, "allexecutors") {
			if i := slices.IndexFunc(before, func(old executor) bool { return old.ID == e.ID }); i >= 0 && e.FailedTasks > before[i].FailedTasks {
				return nil
			}
		}
		return errors.New("no task failed")
	})
	executors(t)
}

// filesScanned returns the numbers of files that the scans of the last query opened.
func filesScanned(t *testing.T) (files []string) {
	t.Helper()
	type execution struct {
		ID    int
		Nodes []struct {
			Metrics []struct{ Name, Value string }
		}
		PlanDescription string
	}
	suite.Eventually(t, "Spark shows the scan", func() error {
		all := monitor[[]execution](t, "sql?details=false&planDescription=true&length=100000")
		all = slices.DeleteFunc(all, func(e execution) bool { return !strings.Contains(e.PlanDescription, "PreparedDeltaFileIndex") })
		if len(all) == 0 || !strings.Contains(all[len(all)-1].PlanDescription, t.Name()) {
			return errors.New("not yet")
		}
		for _, planned := range monitor[execution](t, fmt.Sprint("sql/", all[len(all)-1].ID)).Nodes {
			for _, metric := range planned.Metrics {
				if metric.Name == "number of files read" {
					files = append(files, metric.Value)
				}
			}
		}
		if files == nil {
			return errors.New("it has no metrics yet")
		}
		return nil
	})
	return files
}

func TestSparkPrunes(t *testing.T) {
	// Spark filters one side of a join by the other only when it is large, and the other is too large to broadcast.
	n := start(t, "--spark", cluster.Address+"/;spark.sql.autoBroadcastJoinThreshold=-1;spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold=1")
	n.create("facts", `"clusterBy":["/k"]`)
	for from := 0; from < 3000; from += 1000 {
		n.put("facts", numbered(from, from+1000, `{"id":"%d","k":%[1]d}`)...)
		n.CLI("flush")
	}
	got, _ := n.agree(`SELECT max(id) FROM db.facts AT (VERSION => 2) WHERE k BETWEEN 1100 AND 1200`)
	if scanned := filesScanned(t); got.Stats.FilesRead != 3 || !slices.Equal(scanned, []string{"1"}) {
		t.Errorf("Spark read %v of %d files, want 1 of 3", scanned, got.Stats.FilesRead)
	}
	n.create("wanted", "", `{"id":"1","k":5,"kind":"yes"}`, `{"id":"2","k":2500,"kind":"no"}`)
	const join = `SELECT f.id FROM db.facts f JOIN db.wanted w USING (k) WHERE kind = 'yes'`
	if plan := n.onSpark("EXPLAIN " + join).text(); !strings.Contains(plan, "might_contain") {
		t.Errorf("the plan has no filter that is made at run time:\n%s", plan)
	}
	n.agree(join)
}
