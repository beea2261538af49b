package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/cluster/traffic"
	"github.com/freshetdb/freshet/test/cluster/validate"
	"github.com/freshetdb/freshet/test/suite"
)

// checkLake flushes, and compares every version of the table with the feed.
func (s shop) checkLake(through *rig.Node) {
	s.t.Helper()
	s.Flush(through)
	var feed []wire.FeedChange
	s.retry(func() (err error) {
		feed, err = traffic.WholeFeed(bounded(s.t), through.REST.Container("shop", "orders"))
		return err
	})
	expect.NoError(s.t, validate.Lake(s.t.Context(), s.Lake.Folder, "shop", "orders", feed))
}

func (s shop) lakeHolds(count int) error {
	rows, err := suite.ReadLake(s.t.Context(), s.Lake.Folder, "shop", "orders")
	if err == nil && len(rows) != count {
		err = fmt.Errorf("the lake has %d rows, want %d", len(rows), count)
	}
	return err
}

func TestNewLeaderTakesOverTheLake(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3, "--sync-interval", "100ms")
	for i := range 2 {
		leader := s.Leader()
		s.put(leader, fmt.Sprint("before", i), "x")
		leader.Kill()
		s.put(s.Others(leader)[0], fmt.Sprint("after", i), "x")
		suite.Eventually(t, "the lake follows by itself", func() error { return s.lakeHolds(2 * (i + 1)) })
		leader.Restart()
	}
	s.checkLake(s.Nodes[0])
}

func TestLeaderPausedInACommitDoesNotCommitTwice(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3, "--sync-interval", "50ms")
	s.put(s.Nodes[0], "first", "x")
	s.Flush(s.Nodes[0])
	awaitMore, stop := s.keepWriting()
	sleeper := s.Leader()
	if !s.PauseInCommit(sleeper, "shop", "orders", patience) {
		t.Fatal("the leader was not caught in a commit")
	}
	for range 2 {
		awaitMore()
		s.Flush(s.Leader(sleeper))
	}
	s.Resume(sleeper)
	awaitMore()
	stop()
	s.checkLake(sleeper)
}

func TestLeaderPausedInAVacuumSparesLiveFiles(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3, "--sync-interval", "1h")
	const kept = 12
	for i := range kept {
		s.put(s.Nodes[0], fmt.Sprint(i), "kept")
		s.put(s.Nodes[0], "secret", fmt.Sprint(i))
		s.Flush(s.Leader())
	}
	// A purge vacuums at once, and spares no file for being young.
	sleeper := s.Leader()
	s.PauseInVacuum(sleeper, "shop", "orders", func() {
		inBackground(t, func(ctx context.Context) error {
			return sleeper.REST.Call(ctx, http.MethodPost, orders+"/purge", wire.PurgeRequest{IDs: []string{"secret"}}, nil)
		})
	})
	heir := s.Leader(sleeper)
	for i := range 3 {
		s.put(heir, fmt.Sprint("new", i), "kept")
		s.Flush(heir)
	}
	s.Resume(sleeper)
	suite.Eventually(t, "the purge is finished", func() error {
		if status := s.Status(sleeper); status.Purges > 0 {
			return fmt.Errorf("%+v", status)
		}
		return nil
	})
	expect.NoError(t, s.lakeHolds(kept+3))
	s.want(sleeper, "new2", "kept")
}

func TestFlushAndPurgeWorkThroughAFollower(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3, "--sync-interval", "1h")
	s.Join(s.Nodes[0], "--role", "analytics")
	follower := s.Others(s.Leader())[0]
	const id, value = "id-of-the-secret", "value-of-the-secret"
	s.put(follower, "1", "kept")
	for version := range 2 {
		s.put(follower, id, fmt.Sprint(value, version))
		for _, node := range s.Nodes {
			s.want(node, id, fmt.Sprint(value, version)) // leaves it in each node's cache
		}
		s.cli(follower, "flush")
		expect.NoError(t, s.lakeHolds(2))
	}
	places := []string{s.Lake.Folder}
	for _, node := range s.Nodes {
		places = append(places, node.Data)
	}
	for _, place := range places {
		if requireAbsent("of-the-secret", place) == nil {
			t.Fatalf("the search finds nothing in %s even before the purge", place)
		}
	}
	s.cli(follower, "purge", "shop.orders", id)
	expect.NoError(t, requireAbsent("of-the-secret", places...))
	expect.NoError(t, s.lakeHolds(1))
	for _, node := range s.Nodes {
		s.want(node, "1", "kept")
	}
}

func TestFlushThroughAFollowerOutlivesTheLeader(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3, "--sync-interval", "1h")
	s.put(s.Nodes[0], "first", "x")
	s.Flush(s.Nodes[0])
	// The leader has taken the follower's wish, and stands still.
	var follower *rig.Node
	var flushed <-chan error
	suite.Eventually(t, "the leader is caught in the flush", func() error {
		leader := s.Leader()
		follower = s.Others(leader)[0]
		s.put(follower, "second", fmt.Sprint(time.Now()))
		flushed = inBackground(t, func(ctx context.Context) error { return follower.REST.Call(ctx, http.MethodPost, "/flush", nil, nil) })
		if !s.PauseInCommit(leader, "shop", "orders", time.Second) {
			return errors.New("it was not")
		}
		return nil
	})
	// A slow election makes the follower give up, but it must not wait for the hour to pass.
	if err := <-flushed; !errors.Is(err, fault.Unavailable) {
		expect.NoError(t, errors.Join(err, s.lakeHolds(2)))
	}
}

// requireAbsent searches every file under the folders.
func requireAbsent(text string, dirs ...string) (err error) {
	for _, dir := range dirs {
		err = errors.Join(err, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			var content []byte
			if err == nil && entry.Type().IsRegular() {
				content, err = os.ReadFile(path)
			}
			if bytes.Contains(content, []byte(text)) {
				return fmt.Errorf("%s holds %q", path, text)
			}
			if errors.Is(err, fs.ErrNotExist) { // removed meanwhile
				return nil
			}
			return err
		}))
	}
	return err
}
