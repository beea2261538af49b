package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/raft"
)

// openStopped locks a data folder for work on a node that is not running.
func openStopped(config Config) (*Node, error) {
	data, err := openFolder(config.Data)
	if errors.Is(err, errFolderInUse) {
		return nil, fmt.Errorf("a node is running on %s, or another command is at work there: stop it first", config.Data)
	} else if err != nil {
		return nil, err
	}
	n := &Node{config: config, data: data}
	n.parts.CacheDir = data.path("cache")
	n.onClose(data.Close)
	return n, nil
}

// openExisting is openStopped for a folder that a node has run on. It opens the lake too.
func openExisting(ctx context.Context, config Config) (*Node, error) {
	for _, name := range []string{"freshet.json", "store"} {
		if _, err := os.Stat(filepath.Join(config.Data, name)); err != nil {
			return nil, fmt.Errorf("%s is not the data folder of a node: %w", config.Data, err)
		}
	}
	n, err := openStopped(config)
	if err != nil {
		return nil, err
	}
	location, err := n.data.lakeLocation(config.Lake)
	if err == nil && !lake.IsURL(location) {
		_, err = os.Stat(location)
	}
	if err == nil {
		err = n.openLake(ctx, location)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("find the lake, which --lake can name: %w", err), n.Close())
	}
	return n, nil
}

// openProvisionally opens the store so that only an explicit checkpoint changes it.
func (n *Node) openProvisionally() (err error) {
	if n.parts.Store, err = docstore.Open(n.data.path("store"), docstore.Options{Provisional: true}); err == nil {
		n.onClose(n.parts.Store.Close)
	}
	return err
}

// replay applies the rest of the log. The store would wait for ever for a failing file to heal.
func (n *Node) replay(ctx context.Context, log *raft.StoppedLog) error {
	var replayErr error
	done := make(chan struct{})
	go func() {
		defer close(done)
		replayErr = log.Replay(n.parts.Store)
	}()
	for {
		select {
		case <-done:
			return replayErr
		case <-time.After(100 * time.Millisecond):
		}
		if err := errors.Join(ctx.Err(), n.parts.Store.Trouble()); err != nil {
			_ = n.parts.Store.Close() // the node's Close reports it
			<-done
			return err
		}
	}
}

func (n *Node) openIdleTables() (*analytical.Tables, error) {
	tables, err := analytical.Open(analytical.Config{
		Lake: n.parts.Lake, Source: api.StoppedSource(n.parts.Store), CacheDir: n.parts.CacheDir, SyncInterval: analytical.Manual,
	})
	if err == nil {
		n.onClose(tables.Close)
	}
	return tables, err
}

func clusterName(identity docstore.Identity) string { return fmt.Sprintf("%016x", identity.ClusterID) }
