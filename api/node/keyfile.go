package node

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/freshetdb/freshet/internal/wait"
)

// keepKeyFile has the file `key` hold the primary key, through rotations too. A node that was given its key,
// and never had the file, writes none.
func (n *Node) keepKeyFile(context.Context) error {
	stored, err := n.data.storedKey()
	if err != nil {
		return err
	}
	n.Key = cmp.Or(n.config.Key, n.Service.PrimaryKey(), stored)
	if n.config.Key == "" {
		n.KeyFile = n.data.path("key")
	} else if stored == "" {
		return nil
	}
	refresh := func() error {
		primary := n.Service.PrimaryKey()
		if primary == "" || primary == stored {
			return nil
		}
		err := n.data.storeKey(primary)
		if err == nil {
			stored = primary
		}
		return err
	}
	if err := refresh(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var keeper sync.WaitGroup
	keeper.Go(func() {
		for wait.For(ctx, 100*time.Millisecond) {
			_ = refresh() // only a failing disk can stop it, which the status reports
		}
	})
	n.onClose(func() error {
		cancel()
		keeper.Wait()
		return refresh()
	})
	return nil
}
