package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/query/duckdb"
	"github.com/freshetdb/freshet/raft"
)

// Config describes a node. Only Data is required; an empty address is a free port on loopback.
type Config struct {
	Data         string
	Key          auth.Key // if empty, the one in the data folder
	HTTPAddress  string
	RaftAddress  string
	Lake         string // a folder or URL; if empty, the one last used
	SyncInterval time.Duration

	SQLMemoryBytes int64
	LakeCacheBytes int64
	// OpenLakeURL opens an object store. The program passes it in, because the vendors' SDKs are slow to link.
	OpenLakeURL func(ctx context.Context, url string) (lake.Store, error)
	Logger      *slog.Logger
}

// Node is a running node.
type Node struct {
	Service     *api.Service
	Key         auth.Key
	KeyFile     string // empty if the key was given
	HTTPAddress string
	Lake        string

	closers []func() error
}

// Start returns once the node serves requests.
func Start(ctx context.Context, config Config) (*Node, error) {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	n := &Node{Key: config.Key}
	if err := n.start(ctx, config); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// Close finishes the requests in progress, for some seconds at most, and stops everything.
func (n *Node) Close() error {
	var errs []error
	for _, closer := range slices.Backward(n.closers) {
		errs = append(errs, closer())
	}
	n.closers = nil
	return errors.Join(errs...)
}

func (n *Node) onClose(closer func() error) { n.closers = append(n.closers, closer) }

func (n *Node) start(ctx context.Context, config Config) error {
	data, err := openFolder(config.Data)
	if err != nil {
		return err
	}
	n.onClose(data.Close)
	if n.Key == "" {
		if n.Key, err = data.storedKey(); err != nil {
			return err
		}
		n.KeyFile = data.path("key")
	}
	// A taken port should be known before a long replay, not after it.
	httpListener, err := n.listen("http", config.HTTPAddress)
	if err != nil {
		return err
	}
	n.HTTPAddress = httpListener.Addr().String()

	parts := api.Config{DataDir: data.dir, CacheDir: data.path("cache"), SyncInterval: config.SyncInterval, Logger: config.Logger}
	if err := os.RemoveAll(parts.CacheDir); err != nil {
		return err
	}
	if err := n.openStore(data, config, &parts); err != nil {
		return err
	}
	location, err := data.lakeLocation(config.Lake)
	if err != nil {
		return err
	}
	if err := n.openAnalytics(ctx, location, config, &parts); err != nil {
		return err
	}
	if n.Service, err = api.Open(ctx, parts); err != nil {
		return err
	}
	n.onClose(n.Service.Close)
	if err := data.rememberLake(location); err != nil {
		return err
	}
	n.serveHTTP(httpListener, config.Logger)
	return nil
}

func (n *Node) openStore(data *folder, config Config, parts *api.Config) (err error) {
	if parts.Store, err = docstore.Open(data.path("store"), docstore.Options{Logger: config.Logger}); err != nil {
		return fmt.Errorf("open the store: %w", err)
	}
	n.onClose(parts.Store.Close)
	parts.Raft, err = raft.Open(raft.Config{
		Dir: data.path("raft"), Machine: parts.Store, Address: config.RaftAddress, Secret: []byte(n.Key), Logger: config.Logger,
	})
	if err != nil {
		return adviseOnAddress("raft", err)
	}
	n.onClose(parts.Raft.Close)
	return nil
}

func (n *Node) openAnalytics(ctx context.Context, location string, config Config, parts *api.Config) (err error) {
	parts.Lake, err = lake.Open(ctx, location, lake.Options{OpenURL: config.OpenLakeURL, CacheDir: parts.CacheDir, CacheBytes: config.LakeCacheBytes})
	if err != nil {
		return fmt.Errorf("open the lake: %w", err)
	}
	n.onClose(parts.Lake.Close)
	n.Lake = parts.Lake.Location()

	readable := []string{parts.CacheDir}
	if !isURL(n.Lake) {
		readable = append(readable, n.Lake)
	}
	engine, err := duckdb.Open(duckdb.Options{
		SpillDir: parts.CacheDir + "/spill", ReadableDirs: readable, MemoryLimit: config.SQLMemoryBytes, Logger: config.Logger,
	})
	if err != nil {
		return fmt.Errorf("start the SQL engine: %w", err)
	}
	n.onClose(engine.Close)
	parts.Engine = engine
	return nil
}
