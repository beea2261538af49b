package api

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/lake"
)

// claimTimeout bounds one attempt, and so the time that an absent lake adds to a node's start.
const claimTimeout = 3 * time.Second

// lakeClaim proves, once in each run, that the lake is this cluster's and honours put-if-absent.
type lakeClaim struct {
	lake    *lake.Lake
	store   *docstore.Store
	outcome atomic.Pointer[error]
}

func (c *lakeClaim) attempt(ctx context.Context) error {
	if outcome := c.outcome.Load(); outcome != nil && *outcome == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	err := c.lake.Claim(ctx, fmt.Sprintf("%016x", c.store.View().ClusterID))
	c.outcome.Store(&err)
	return err
}

// problem says why the last attempt failed, or is nil.
func (c *lakeClaim) problem() error { return *c.outcome.Load() }
