package node

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/raft"
)

// Checked counts what Check found in order.
type Checked struct {
	Containers          int
	Documents, Archived int64
	Remarks             []string // on what is no damage
	Examined            bool     // an error is what Check found, and not a failure to begin
}

// Check verifies the Raft log, the index, the feeds and the lake of a stopped node, and that they agree once the
// log is applied. The node's next start finds the state that it would have found without it.
func Check(ctx context.Context, config Config) (checked Checked, err error) {
	n, err := openExisting(ctx, config)
	if err != nil {
		return checked, err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	if err := n.data.refuseUnfinished(); err != nil {
		return checked, err
	}
	defer func() { checked.Examined = true }()
	storeErr := n.openProvisionally()
	log, err := raft.ReadLog(n.data.path("raft"))
	if err != nil {
		return checked, errors.Join(storeErr, err)
	}
	n.onClose(log.Close)
	if storeErr == nil {
		storeErr = n.replay(ctx, log)
	}
	if storeErr == nil {
		storeErr = n.parts.Store.Check()
	}
	members, err := log.Members()
	if err != nil || storeErr != nil {
		return checked, errors.Join(err, log.Check(), storeErr)
	}
	checked, err = n.checkLake(ctx, members)
	return checked, errors.Join(log.Check(), err)
}

func (n *Node) checkLake(ctx context.Context, members int) (checked Checked, err error) {
	stored := n.parts.Store.View()
	if stored.Epoch == 0 {
		return checked, nil
	}
	if err := n.parts.Lake.Verify(ctx, clusterName(stored.Identity())); err != nil {
		return checked, err
	}
	tables, err := n.openIdleTables()
	if err != nil {
		return checked, err
	}
	var problems []error
	view := api.StoppedSource(n.parts.Store).View()
	for _, c := range slices.Concat(view.Containers(), view.Dropped()) {
		if err := tables.Check(ctx, c); errors.Is(err, analytical.ErrAhead) && members > 1 {
			checked.Remarks = append(checked.Remarks, fmt.Sprintf("%s: %v, which it will get from its cluster", c, err))
		} else if err != nil {
			problems = append(problems, fmt.Errorf("check %s: %w", c, err))
		}
		progress := stored.Progress(c.ID)
		checked.Containers++
		checked.Documents += progress.Documents
		checked.Archived += progress.Archived
	}
	return checked, errors.Join(problems...)
}
