package docstore

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/internal/requests"
	"github.com/freshetdb/freshet/docstore/secondary"
	"github.com/freshetdb/freshet/internal/fault"
)

// The folders and files of a store.
const (
	currentDir  = "current"
	incomingDir = "incoming" // a snapshot being received
	receivedDir = "received" // a whole snapshot that is to become current
	indexFile   = "index.db"
	feedsDir    = "feeds"
	indexesDir  = "indexes"
)

// Options configure a store. The zero value gives the defaults.
type Options struct {
	Logger *slog.Logger
	// Clock gives the time at which reads judge expiry.
	Clock func() time.Time
	// A checkpoint starts after CheckpointInterval (30 s), or once CheckpointBytes (256 MiB) have been written;
	// a small change counts as more than its size. At twice that amount Apply waits.
	CheckpointInterval time.Duration
	CheckpointBytes    int64
	// SegmentBytes and SyncFile are passed on to the feeds.
	SegmentBytes int32
	// Provisional keeps the store from taking checkpoints by itself, Close included: what is applied stays in
	// memory, and in the part of the feeds that the next Open cuts off.
	Provisional bool
	SyncFile    func(*os.File) error
	// IndexMemoryBytes is passed on to the secondary indexes.
	IndexMemoryBytes int64
	// SlotCacheBytes (64 MiB) bounds what is remembered of where documents lie in the feeds.
	SlotCacheBytes int64
}

// Store holds the documents of one node.
type Store struct {
	dir      string
	current  string // the folder of the index and the feeds
	options  Options
	view     atomic.Pointer[View]
	watchers watchers
	slots    *changefeed.SlotCache
	indexes  atomic.Pointer[secondary.Indexes] // replaced after view by Restore

	// The locks are taken in this order.
	upkeepMu     sync.Mutex // compaction, erasure and checking
	checkpointMu sync.Mutex
	applyMu      sync.Mutex

	stored  stored // under checkpointMu
	sweeps  sweeps
	packing packing      // under upkeepMu
	written atomic.Int64 // since Open, as backlogOf counts

	// Under applyMu.
	feeds         map[uint64]*changefeed.Feed // also of containers that only a checkpoint still names
	requests      *requests.Table
	unerased      []Purge // applied, but not yet erased from this node's files
	backlog       int64   // written since the last checkpoint began
	backlogShrank sync.Cond
	torn          bool // the state in memory is not that of any entry
	scratch       scratch

	applyFailure, checkpointFailure failure
	checkpointDue                   chan struct{}
	closing                         chan struct{}
	background                      sync.WaitGroup
	close                           func() error
}

type failure struct{ err atomic.Pointer[error] }

func (f *failure) set(err error) { f.err.Store(&err) }

func (f *failure) get() error {
	if err := f.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Open opens or creates the store in dir, at its last checkpoint.
func Open(dir string, options Options) (*Store, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.CheckpointInterval = cmp.Or(options.CheckpointInterval, 30*time.Second)
	options.CheckpointBytes = cmp.Or(options.CheckpointBytes, 256<<20)
	if options.Clock == nil {
		options.Clock = time.Now
	}
	s := &Store{dir: dir, current: filepath.Join(dir, currentDir), options: options, checkpointDue: make(chan struct{}, 1), closing: make(chan struct{})}
	s.slots = changefeed.NewSlotCache(cmp.Or(options.SlotCacheBytes, 64<<20))
	s.watchers.waiting = map[uint64]map[uint64]chan struct{}{}
	s.backlogShrank.L = &s.applyMu
	s.close = sync.OnceValue(s.shutDown)
	err := s.adoptReceived()
	if err == nil {
		err = s.load()
	}
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	if err := s.removeIncoming(); err != nil {
		return nil, errors.Join(err, s.closeFiles())
	}
	s.openIndexes()
	if options.Provisional {
		s.options.CheckpointBytes = 1 << 60
	} else {
		s.background.Go(s.checkpointInBackground)
	}
	return s, nil
}

// Close takes a last checkpoint and closes the files. An Apply that is waiting returns.
func (s *Store) Close() error { return s.close() }

func (s *Store) shutDown() error {
	close(s.closing)
	s.applyMu.Lock()
	s.backlogShrank.Broadcast()
	s.applyMu.Unlock()
	s.watchers.wakeAll(nil)
	s.background.Wait()

	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	s.indexes.Load().Close()
	s.checkpointMu.Lock()
	defer s.checkpointMu.Unlock()
	var err error
	if !s.options.Provisional {
		err = s.checkpoint()
	}
	if errors.Is(err, errTorn) {
		err = nil // the log has it
	}
	s.applyMu.Lock()
	defer s.applyMu.Unlock()
	return errors.Join(err, s.closeFiles())
}

var errTorn error = fault.New(fault.Unavailable, "the store is closed or being replaced")

func (s *Store) closeFiles() error {
	s.torn = true
	return errors.Join(s.closeFeeds(), s.View().index.Close())
}

func (s *Store) closeFeeds() (err error) {
	for _, feed := range s.feeds {
		err = errors.Join(err, feed.Close())
	}
	return err
}

func (s *Store) isClosing() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}

// View returns the state after the last applied entry.
func (s *Store) View() *View { return s.view.Load() }

// AppliedIndex returns the index of the last applied entry; after Open, that of the checkpoint.
func (s *Store) AppliedIndex() uint64 { return s.View().Index }

// Trouble returns the error that is pausing Apply or failing checkpoints, or nil. The store keeps trying.
func (s *Store) Trouble() error { return cmp.Or(s.applyFailure.get(), s.checkpointFailure.get()) }

func feedPath(containerID uint64) string {
	return filepath.Join(feedsDir, strconv.FormatUint(containerID, 10))
}

func (s *Store) path(name string) string { return filepath.Join(s.current, name) }

func (s *Store) openFeed(containerID uint64, m changefeed.Manifest) (*changefeed.Feed, error) {
	feed, err := changefeed.Open(s.path(feedPath(containerID)), changefeed.Options{
		Manifest: m, SegmentBytes: s.options.SegmentBytes, SyncFile: s.options.SyncFile, Slots: s.slots,
	})
	if err == nil {
		s.feeds[containerID] = feed
	}
	return feed, err
}

// removeStrayFeeds removes the feeds of containers that were made after the checkpoint, or forgotten before it.
func (s *Store) removeStrayFeeds() error {
	entries, err := os.ReadDir(s.path(feedsDir))
	for _, entry := range entries {
		if id, notOurs := strconv.ParseUint(entry.Name(), 10, 64); notOurs == nil && s.feeds[id] == nil {
			err = errors.Join(err, os.RemoveAll(s.path(feedPath(id))))
		}
	}
	return err
}
