package activity_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/activity"
)

var admin = activity.Viewer{Key: "primary", Admin: true}

func newBoard(limits activity.Limits) *activity.Board {
	return activity.NewBoard(limits, slog.New(slog.DiscardHandler))
}

// run starts a query that holds a place until it is stopped, and then reports why.
func run(t *testing.T, board *activity.Board, record activity.Record) (*activity.Query, <-chan error) {
	ctx, query := board.Start(t.Context(), record, 0)
	ended := make(chan error, 1)
	go func() {
		err := query.Admit(ctx, record.Engine)
		if err == nil {
			<-ctx.Done()
			err = context.Cause(ctx)
		}
		query.Finish(activity.Progress{}, err)
		ended <- err
	}()
	time.Sleep(time.Millisecond)
	return query, ended
}

func wantStates(t *testing.T, board *activity.Board, viewer activity.Viewer, want string) {
	t.Helper()
	synctest.Wait()
	var states []string
	for _, record := range board.List(viewer) {
		states = append([]string{record.State}, states...)
	}
	if got := strings.Join(states, " "); got != want {
		t.Errorf("the queries are %q, want %q", got, want)
	}
}

func TestTheQueueIsBoundedAndInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := newBoard(activity.Limits{Concurrency: 1, Queue: 2})
		first, _ := run(t, board, activity.Record{})
		run(t, board, activity.Record{})
		third, _ := run(t, board, activity.Record{})
		if _, refused := run(t, board, activity.Record{}); !errors.Is(<-refused, fault.Overloaded) {
			t.Error("the queue took a third query")
		}
		run(t, board, activity.Record{Engine: "another"})
		wantStates(t, board, admin, "running queued queued failed running")
		_ = board.Cancel(admin, first.ID())
		wantStates(t, board, admin, "cancelled running queued failed running")
		_ = board.Cancel(admin, third.ID())
		wantStates(t, board, admin, "cancelled running cancelled failed running")
	})
}

func TestTheTimeLimitCanOnlyBeShortened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		board := activity.NewBoard(activity.Limits{Timeout: time.Minute}, slog.New(slog.NewTextHandler(&log, nil)))
		for asked, want := range map[time.Duration]time.Duration{0: time.Minute, time.Second: time.Second, time.Hour: time.Minute} {
			started := time.Now()
			ctx, query := board.Start(t.Context(), activity.Record{SQL: "SELECT\n1"}, asked)
			<-ctx.Done()
			if !errors.Is(context.Cause(ctx), activity.ErrTimeLimit) || time.Since(started) != want {
				t.Errorf("asked for %v, and got %v after %v", asked, context.Cause(ctx), time.Since(started))
			}
			query.Finish(activity.Progress{}, context.Cause(ctx))
		}
		if strings.Count(log.String(), `sql="SELECT\n1"`) != 2 {
			t.Errorf("two of the queries were slow, and the log has:\n%s", &log)
		}
	})
}

func TestAStalledClientLosesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := newBoard(activity.Limits{Concurrency: 1, Stall: 100 * time.Second})
		slow, _ := run(t, board, activity.Record{})
		for range 3 {
			slow.Idle(activity.Progress{})
			time.Sleep(90 * time.Second)
			slow.Working(activity.Progress{})
			time.Sleep(200 * time.Second)
		}
		slow.Idle(activity.Progress{})
		wantStates(t, board, admin, "running")
		next, ended := run(t, board, activity.Record{})
		time.Sleep(15 * time.Second)
		wantStates(t, board, admin, "cancelled running")
		next.Idle(activity.Progress{})
		if err := <-ended; !strings.Contains(err.Error(), "read nothing for 1m40s") {
			t.Error(err)
		}
	})
}

func TestAKeyReachesOnlyItsOwnQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := newBoard(activity.Limits{})
		query, _ := run(t, board, activity.Record{Key: "reports"})
		for _, other := range []activity.Viewer{{Key: "guest"}, {Key: "reports", Database: "shop"}} {
			if err := board.Cancel(other, query.ID()); !errors.Is(err, fault.NotFound) {
				t.Errorf("%v cancelled it: %v", other, err)
			}
			wantStates(t, board, other, "")
		}
		_ = board.Cancel(activity.Viewer{Key: "reports"}, query.ID())
		wantStates(t, board, activity.Viewer{Key: "reports"}, "cancelled")
	})
}

func TestTheHistoryIsBounded(t *testing.T) {
	board := newBoard(activity.Limits{})
	for range 1500 {
		_, query := board.Start(t.Context(), activity.Record{SQL: "x" + strings.Repeat("é", 3000)}, 0)
		query.Finish(activity.Progress{}, nil)
	}
	if all := board.List(admin); len(all) != 1000 || !strings.HasSuffix(all[0].SQL, "é…") || len(all[0].SQL) > 4100 {
		t.Errorf("%d queries are listed, with %d bytes of text", len(all), len(all[0].SQL))
	}
}
