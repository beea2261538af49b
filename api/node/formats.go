package node

import (
	"context"
	"errors"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/raft"
)

// refuseNewerParts looks at the version of every part of the folder before any is opened. Each part refuses its own
// newer files too, but by then the parts before it have emptied the cache, cut the feeds and replayed the log.
func (f *folder) refuseNewerParts() error {
	if err := docstore.RefuseNewer(f.path("store"), api.RefuseNewerRecord); err != nil {
		return err
	}
	err := raft.RefuseNewer(f.path("raft"), func(command []byte) error {
		return docstore.RefuseNewerCommand(command, api.RefuseNewerRecord)
	})
	if err != nil || f.info.Lake != "" {
		return err
	}
	ctx := context.Background()
	own, err := lake.Open(ctx, f.path("lake"), lake.Options{Established: true})
	if err != nil {
		return err
	}
	defer own.Close()
	if err := own.Verify(ctx, ""); errors.Is(err, fault.Invalid) {
		return err
	}
	return nil
}
