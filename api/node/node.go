package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/console"
	"github.com/freshetdb/freshet/api/node/memory"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb"
	"github.com/freshetdb/freshet/query/spark"
	"github.com/freshetdb/freshet/raft"
)

// Config describes a node. Only Data is required; an empty address is a free port on loopback.
type Config struct {
	Data string
	Key  auth.Secret // if empty, the primary key is kept in the data folder

	HTTPAddress, GRPCAddress, RaftAddress string
	PGAddress                             string
	Advertise                             string // HOST, or HOST:PORT with the Raft port
	TLSCert, TLSKey                       string // files
	TLSLocal                              bool   // make a certificate in the data folder instead
	AllowPlaintext                        bool   // beyond loopback

	Join string // the URL of a member
	Role string // voter or analytics; if empty, as last time

	Lake         string // a folder or URL; if empty, as last time, or else the cluster's
	SyncInterval time.Duration

	External []string // data sources for SQL, each NAME=DIR or NAME=URL
	Spark    string   // the sc:// address of Spark Connect, if queries may go there

	SQL query.Limits
	// Memory sizes the engine and the buffers. Limiting the heap, which the whole process shares, is up to the caller.
	Memory memory.Plan
	// One query's share of the engine's memory, and the disk space for what does not fit.
	SQLQueryMemoryBytes, SQLSpillBytes int64

	LakeCacheBytes int64
	// OpenLakeURL opens an object store. The program passes it in, because the vendors' SDKs are slow to link.
	OpenLakeURL func(ctx context.Context, url string) (lake.Store, error)
	Logger      *slog.Logger
}

// Node is a running node.
type Node struct {
	Service     *api.Service
	Key         auth.Secret // the one given, or else the primary key as of the start
	KeyFile     string      // empty if the key was given
	HTTPAddress string      // as bound
	URL         string      // as advertised
	GRPCAddress string      // as advertised
	PGAddress   string      // as advertised
	Lake        string

	LocalCertificate string // the file that clients must trust, with Config.TLSLocal

	config  Config
	data    *folder
	tls     *tls.Config
	parts   api.Config
	console *console.Server
	closers []func() error
}

// Start returns once the node answers requests. A node on its own is then ready; for others, see AwaitReady.
func Start(ctx context.Context, config Config) (*Node, error) {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	if err := config.check(); err != nil {
		return nil, err
	}
	n := &Node{config: config}
	if err := n.start(ctx); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// AwaitReady waits until the node has caught up with its cluster.
func (n *Node) AwaitReady(ctx context.Context) error {
	for !n.Service.Ready() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Close hands leadership over, finishes the requests in progress, for some seconds at most, and stops everything.
func (n *Node) Close() error {
	var errs []error
	for _, closer := range slices.Backward(n.closers) {
		errs = append(errs, closer())
	}
	n.closers = nil
	return errors.Join(errs...)
}

func (n *Node) onClose(closer func() error) { n.closers = append(n.closers, closer) }

func (n *Node) start(ctx context.Context) (err error) {
	if n.data, err = openFolder(n.config.Data); err != nil {
		return err
	}
	n.onClose(n.data.Close)
	if err := n.data.refuseUnfinished(); err != nil {
		return err
	}
	if err := n.openTLS(); err != nil {
		return err
	}
	// A taken port should be known before a long replay, not after it.
	httpListener, err := n.listen("http", n.config.HTTPAddress)
	if err != nil {
		return err
	}
	grpcListener, err := n.listen("grpc", n.config.GRPCAddress)
	if err != nil {
		return err
	}
	pgListener, err := n.listen("pg", n.config.PGAddress)
	if err != nil {
		return err
	}
	n.GRPCAddress, n.PGAddress = n.advertised(grpcListener), n.advertised(pgListener)
	n.HTTPAddress, n.URL = httpListener.Addr().String(), n.url(n.advertised(httpListener))
	n.parts = api.Config{
		DataDir: n.data.dir, CacheDir: n.data.path("cache"), SyncInterval: n.config.SyncInterval, Logger: n.config.Logger,
		SQL: n.config.SQL, Key: n.config.Key, Profile: api.Profile{URL: n.URL, GRPCAddress: n.GRPCAddress},
		RequestBytes: n.config.Memory.Requests, AnswerBytes: n.config.Memory.Answers, RowGroupBytes: n.config.Memory.RowGroup,
	}
	for _, step := range []func(context.Context) error{n.findCluster, n.openSources, n.openStore, n.enterCluster, n.openEngine, n.openService, n.keepKeyFile} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	n.serveHTTP(httpListener)
	n.serveGRPC(grpcListener)
	n.servePostgres(pgListener)
	n.onClose(func() error {
		n.Service.HandOver()
		n.Service.StopFeeds()
		return nil
	})
	return nil
}

func (n *Node) openLake(ctx context.Context, location string) (err error) {
	if err := os.RemoveAll(n.parts.CacheDir); err != nil {
		return err
	}
	// The default lake is within the data folder, and so cannot be away.
	remembered := n.data.lakeToRemember(location)
	n.parts.LakeFound = func() error { return n.data.update(func(info *folderInfo) { info.LakeFound = remembered }) }
	n.parts.Lake, err = lake.Open(ctx, location, lake.Options{
		Established: remembered != "" && remembered == n.data.info.LakeFound,
		OpenURL:     n.config.OpenLakeURL, CacheDir: n.parts.CacheDir, CacheBytes: n.config.LakeCacheBytes,
	})
	if err != nil {
		return fmt.Errorf("open the lake: %w", err)
	}
	n.onClose(n.parts.Lake.Close)
	n.Lake, n.parts.LakeLocation = n.parts.Lake.Location(), location
	return nil
}

func (n *Node) openStore(context.Context) (err error) {
	options := docstore.Options{Logger: n.config.Logger, CheckpointBytes: n.config.Memory.Checkpoint, SlotCacheBytes: n.config.Memory.Slots}
	if n.parts.Store, err = docstore.Open(n.data.path("store"), options); err != nil {
		return fmt.Errorf("open the store: %w", err)
	}
	n.onClose(n.parts.Store.Close)
	n.watchMemory()
	start := raft.Join
	if n.data.info.Founding {
		start = raft.Found
	}
	n.parts.RaftSecret = n.data.info.RaftSecret
	n.parts.Raft, err = raft.Open(raft.Config{
		Dir: n.data.path("raft"), Machine: n.parts.Store, Start: start, Logger: n.config.Logger,
		Address: n.config.RaftAddress, Advertise: n.config.Advertise, Secret: n.parts.RaftSecret, QueueBytes: int(n.config.Memory.Queue),
	})
	if err != nil {
		return adviseOnAddress("raft", err)
	}
	n.onClose(n.parts.Raft.Close)
	return nil
}

func (n *Node) watchMemory() {
	if n.config.Memory.Limit == 0 {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() { n.config.Memory.Watch(ctx, n.parts.Store) })
	n.onClose(func() error {
		stop()
		watching.Wait()
		return nil
	})
}

func (n *Node) openEngine(context.Context) error {
	readable := append([]string{n.parts.CacheDir}, n.parts.Sources.Folders()...)
	if !lake.IsURL(n.Lake) {
		readable = append(readable, n.Lake)
	}
	engine, err := duckdb.Open(duckdb.Options{
		SpillDir: n.parts.CacheDir + "/spill", ReadableDirs: readable, Logger: n.config.Logger,
		MemoryLimit: n.config.Memory.SQL, QueryMemory: n.config.SQLQueryMemoryBytes, SpillLimit: n.config.SQLSpillBytes,
	})
	if err != nil {
		return fmt.Errorf("start the SQL engine: %w", err)
	}
	n.onClose(engine.Close)
	n.parts.Engine = engine
	if n.config.Spark == "" {
		return nil
	}
	distributed, err := spark.Open(n.config.Spark, engine)
	if err != nil {
		return err
	}
	n.onClose(distributed.Close)
	n.parts.Engines = map[string]query.Engine{spark.Name: distributed}
	return nil
}

func (n *Node) openService(ctx context.Context) (err error) {
	if n.Service, err = api.Open(ctx, n.parts); err != nil {
		return err
	}
	n.onClose(n.Service.Close)
	// Only now has the lake been accepted.
	return n.data.update(func(info *folderInfo) { info.Lake = n.data.lakeToRemember(n.parts.LakeLocation) })
}
