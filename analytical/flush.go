package analytical

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/freshetdb/freshet/internal/wait"
)

const pollInterval = 100 * time.Millisecond

// Flush returns once the lake has every write that was acknowledged before the call, for the given containers or
// else for all whose sync is on. A node that is not the leader waits for the leader's commits.
func (ts *Tables) Flush(ctx context.Context, containerIDs ...uint64) error {
	view, err := ts.currentView(ctx)
	if err != nil {
		return err
	}
	var containers []Container
	for _, id := range containerIDs {
		c, err := findContainer(view, id)
		if err != nil {
			return err
		}
		if _, err := ts.table(c).syncedSettings(c); err != nil {
			return err
		}
		containers = append(containers, c)
	}
	var group errgroup.Group
	group.SetLimit(2 * syncWorkers)
	if len(containerIDs) == 0 {
		containers = view.Containers()
	}
	for _, c := range containers {
		group.Go(func() error {
			if err := ts.table(c).flush(ctx, c.Position); err != nil {
				return fmt.Errorf("flush %s: %w", c, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || len(containerIDs) > 0 {
		return err
	}
	return ts.retireDeparted(ctx, view)
}

func (t *table) flush(ctx context.Context, target uint64) error {
	for {
		if err := t.syncThrough(ctx, target); !errors.Is(err, errNotLeader) {
			return err
		}
		if !wait.For(ctx, pollInterval) {
			return ctx.Err()
		}
	}
}
