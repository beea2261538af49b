package control

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

const (
	endlessWork = "SELECT sum(i) FROM range(1000000000000000) t(i)"
	endlessRows = "SELECT i FROM range(1000000000000000) t(i)"
)

func inBackground(t *testing.T, client *restclient.Client, statement string) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := ask(t, client, sql(statement))
		ended <- err
	}()
	return ended
}

// awaitQuery returns the id of the one query for which condition holds.
func awaitQuery(t *testing.T, node *suite.Node, condition string) (id string) {
	t.Helper()
	suite.Eventually(t, "a query has "+condition, func() error {
		id = strings.Trim(node.SQL("SELECT id FROM sys.queries WHERE sql NOT LIKE '%sys.queries%' AND "+condition), `[]"`)
		if len(id) != 16 {
			return fmt.Errorf("found %q", id)
		}
		return nil
	})
	return id
}

func TestQueriesQueueAndCanBeCancelled(t *testing.T) {
	node := startShop(t, "--sql-concurrency", "1", "--sql-queue", "1")
	reports, guest := clientWithKey(node, "reports", "--read-only", "--database", "shop"), clientWithKey(node, "guest")
	first := inBackground(t, reports, endlessWork)
	running := awaitQuery(t, node, "state = 'running' AND key = 'reports' AND via = 'rest'")
	second := inBackground(t, node.REST, "SELECT n FROM shop.orders")
	awaitQuery(t, node, "state = 'queued'")
	if _, err := ask(t, node.REST, sql("SELECT 1")); !errors.Is(err, fault.Overloaded) {
		t.Errorf("a query beyond the queue gave %v", err)
	}
	if listed := node.CLI("queries"); !strings.Contains(listed, running) || !strings.Contains(listed, "queued") || strings.Contains(listed, "failed") {
		t.Errorf("the command lists:\n%s", listed)
	}
	for client, want := range map[*restclient.Client]string{reports: `[["reports"]]`, guest: `[["guest"]]`} {
		if a, err := ask(t, client, sql("SELECT DISTINCT key FROM sys.queries")); err != nil || string(a.Rows) != want {
			t.Errorf("a named key sees %s, want %s: %v", a.Rows, want, err)
		}
	}
	_, err := ask(t, guest, sql("KILL '"+running+"'"))
	expect.Error(t, err, "no query")
	if _, err := ask(t, reports, sql("kill '"+running+"';")); err != nil {
		t.Fatal(err)
	}
	expect.Error(t, <-first, "cancelled by the key reports")
	if err := <-second; err != nil {
		t.Error(err)
	}
	awaitQuery(t, node, "state = 'finished' AND rows = 1 AND bytes_processed > 0 AND queued_ms > 0 AND elapsed_ms > queued_ms")

	third := inBackground(t, guest, endlessWork)
	node.CLI("queries", "cancel", awaitQuery(t, node, "state = 'running'"))
	expect.Error(t, <-third, "cancelled by the key primary")
}

func TestTheTimeLimitFreesThePlaceOfAStalledClient(t *testing.T) {
	node := startShop(t, "--sql-concurrency", "1", "--sql-slow", "100ms")
	_, err := ask(t, node.REST, wire.SQLRequest{SQL: endlessWork, TimeoutMs: 200})
	expect.Error(t, err, "time limit of 200ms")
	if log := node.Log(); !strings.Contains(log, "slow query") || !strings.Contains(log, endlessWork) {
		t.Errorf("the log has:\n%s", log)
	}
	unread, err := node.REST.RawSQL(t.Context(), wire.SQLRequest{SQL: endlessRows, TimeoutMs: 2000}, wire.MediaCSV)
	if err != nil {
		t.Fatal(err)
	}
	defer unread.Close()
	node.WantSQL("SELECT n FROM shop.orders", "[[1]]")
	awaitQuery(t, node, "error LIKE '%time limit of 2s' AND rows > 0")
	if _, err := io.Copy(io.Discard, unread); err == nil {
		t.Error("the stopped result looks whole")
	}
}

func TestBudgetsHoldAcrossNodesAndRestarts(t *testing.T) {
	lake := t.TempDir()
	first := startShop(t, "--lake", lake, "--sql-cache", "0")
	scan := sql("SELECT sum(n) FROM shop.orders")
	a, err := ask(t, first.REST, scan)
	if err != nil || a.Stats.BytesRead == 0 {
		t.Fatal(a, err)
	}
	cost := a.Stats.BytesRead
	const used = "SELECT DISTINCT bytes_processed FROM sys.scans WHERE period = 'month'"
	wantUse := func(node *suite.Node, queries int64) {
		t.Helper()
		suite.Eventually(t, "the use is known", func() error {
			if got := node.SQL(used); got != fmt.Sprintf("[[%d]]", queries*cost) {
				return fmt.Errorf("%s bytes, want %d times %d", got, queries, cost)
			}
			return nil
		})
	}
	_, err = ask(t, first.REST, sql("SELECT n, typo FROM shop.orders"))
	expect.Error(t, err, "typo")
	first.SQL("EXPLAIN " + scan.SQL)
	wantUse(first, 1)

	first.CLI("budget", "--query", fmt.Sprint(cost-1), "--month", fmt.Sprint(3*cost))
	_, err = ask(t, first.REST, scan)
	expect.Error(t, err, fmt.Sprintf("would process %d bytes, and the limit for one query is %d bytes", cost, cost-1))
	expect.Error(t, clientWithKey(first, "writer").Call(t.Context(), http.MethodPatch, "/budget", wire.BudgetChange{Query: new(int64)}, nil), "master key")
	first.CLI("budget", "--query", "0")
	first.SQL(scan.SQL)
	first.Restart()
	wantUse(first, 2)

	second := first.Join("--lake", lake, "--role", "analytics", "--sql-cache", "0")
	second.SQL(scan.SQL)
	wantUse(first, 3)
	for _, node := range []*suite.Node{first, second} {
		if _, err = ask(t, node.REST, scan); !errors.Is(err, fault.Forbidden) {
			t.Errorf("a fourth query gave %v", err)
		}
		expect.Error(t, err, fmt.Sprintf("used %d bytes of the month's limit of %[1]d bytes", 3*cost))
	}
}

func startAt(t *testing.T, data, key string, flags ...string) *suite.Node {
	t.Helper()
	described, err := process.NewNode(binary, data, flags...)
	if err != nil {
		t.Fatal(err)
	}
	described.Key, described.Env = key, []string{"FRESHET_KEY=" + key}
	return suite.Run(t, described)
}
