package api

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

const (
	firstClaimTimeout = 3 * time.Second // what an absent lake adds to a node's start
	laterClaimTimeout = time.Minute     // enough for a slow one
)

// lakeClaim proves, once in each run, that the lake is this cluster's.
type lakeClaim struct {
	service *Service
	outcome atomic.Pointer[error]
}

func (c *lakeClaim) attempt(ctx context.Context) error {
	s := c.service
	if c.problem() == nil || s.store.View().ClusterID == 0 {
		return nil
	}
	timeout := laterClaimTimeout
	if c.outcome.Load() == nil {
		timeout = firstClaimTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// Only a node on its own may mark a new place as the lake: the others would not know of it.
	prove := s.lake.Verify
	if s.alone() {
		prove = s.lake.Claim
	}
	err := prove(ctx, s.ClusterID())
	if err == nil {
		err = s.config.LakeFound()
	}
	c.outcome.Store(&err)
	return err
}

// problem says why the lake is not known to be the cluster's, or is nil.
func (c *lakeClaim) problem() error {
	if outcome := c.outcome.Load(); outcome != nil {
		return *outcome
	}
	return fault.New(fault.Unavailable, "the node has not yet looked at the lake")
}
