package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/raft"
)

// Survivor says how far a stopped node got.
type Survivor struct {
	Entry uint64    // the last one of its log that holds commands
	Time  time.Time // of that entry
	// NewLake says that the lake is to be built anew, without its history and perhaps its archived rows.
	NewLake bool
}

// Recover makes a stopped node the only member of a new cluster, on the same lake, with all that its log holds.
// Nothing changes unless confirm returns nil. An interrupted recovery is finished by another call.
func Recover(ctx context.Context, config Config, confirm func(Survivor) error) (rewinds []analytical.Rewind, err error) {
	n, err := openExisting(ctx, config)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	t, err := n.data.unfinished()
	if err != nil {
		return nil, err
	} else if t != nil && t.Command != recoverCommand {
		return nil, n.data.refuseUnfinished()
	}
	if err := n.openProvisionally(); err != nil {
		return nil, err
	}
	store := n.parts.Store
	if t == nil || store.View().Identity() != t.Next {
		if t, err = n.beginRecovery(ctx, t, confirm); err != nil {
			return nil, err
		}
	}
	tables, err := n.openIdleTables()
	if err != nil {
		return nil, err
	}
	if rewinds, err = tables.BeginEpoch(ctx, t.Former.Epoch); err != nil {
		return nil, err
	}
	return rewinds, n.finish()
}

// beginRecovery ends with the whole log in the store's checkpoint, and store and lake in the new cluster's hands.
func (n *Node) beginRecovery(ctx context.Context, t *transition, confirm func(Survivor) error) (*transition, error) {
	log, err := raft.ReadLog(n.data.path("raft"))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(n.replay(ctx, log), log.Close()); err != nil {
		return nil, err
	}
	view := n.parts.Store.View()
	if view.Epoch == 0 {
		return nil, fmt.Errorf("%s has none of its cluster's data: recover another member, or restore a backup", n.data.dir)
	}
	if t == nil {
		t = &transition{Command: recoverCommand, Former: view.Identity(), Next: docstore.NewIdentity()}
		if err := n.parts.Store.Check(); err != nil {
			return nil, err
		}
		survivor := Survivor{Entry: view.Index, Time: time.UnixMicro(view.Time)}
		if survivor.NewLake, err = n.lakeIsNew(ctx, clusterName(t.Former)); err != nil {
			return nil, err
		}
		if err := confirm(survivor); err != nil {
			return nil, err
		}
		if survivor.NewLake {
			if err := n.parts.Lake.Claim(ctx, clusterName(t.Former)); err != nil {
				return nil, err
			}
		}
		if err := n.data.begin(t); err != nil {
			return nil, err
		}
	}
	if err := n.parts.Lake.TakeOver(ctx, clusterName(t.Former), clusterName(t.Next)); err != nil {
		return nil, err
	}
	return t, n.parts.Store.BeginEpoch(t.Next)
}

// lakeIsNew accepts the cluster's own lake, or an empty place that the operator has named.
func (n *Node) lakeIsNew(ctx context.Context, cluster string) (bool, error) {
	err := n.parts.Lake.Verify(ctx, cluster)
	if err == nil {
		return false, nil
	}
	if errors.Is(err, fault.NotFound) && n.config.Lake != "" {
		if dirs, err := n.parts.Lake.TableDirs(ctx); err != nil || len(dirs) == 0 {
			return true, err
		}
	}
	return false, fmt.Errorf("%w. If another member has been recovered, join it on an empty data folder. "+
		"If the lake is lost for good, give --lake a new, empty location", err)
}
