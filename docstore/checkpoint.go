package docstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"time"

	"github.com/tidwall/btree"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/index"
	"github.com/freshetdb/freshet/docstore/internal/requests"
	"github.com/freshetdb/freshet/internal/disk"
)

// Space 0 of the index holds the rest of a checkpoint, under these names.
const (
	metaSpace    = 0
	metaHead     = "head"
	metaCatalog  = "catalog"
	metaRequests = "requests"
)

func metaKey(name string) string { return string(index.AppendSpace(nil, metaSpace)) + name }

func metaFeed(containerID uint64) string { return "feed/" + strconv.FormatUint(containerID, 10) }

type head struct {
	Index    uint64  `json:"index"`
	Time     int64   `json:"time"`
	Unerased []Purge `json:"unerased,omitempty"`
}

type storedFeed struct {
	Progress Progress            `json:"progress"`
	Manifest changefeed.Manifest `json:"manifest"`
	revision uint64
}

// stored is what a checkpoint holds, as far as the next one and snapshots need to know.
type stored struct {
	head    string
	catalog *catalog
	feeds   map[uint64]storedFeed
	// unsure says that a later checkpoint failed, and may or may not be what the index file holds.
	unsure bool
}

// backlogOf weighs a change by the greater of its costs: replaying its bytes, and keeping its key in the overlay.
func backlogOf(c *changefeed.Change) int64 {
	return int64(max(c.Size(), 1280, 8*(len(c.PartitionKey)+len(c.ID))))
}

// load recovers the state of the last checkpoint.
func (s *Store) load() error {
	if err := disk.MakeDir(s.path(feedsDir), 0o700); err != nil {
		return err
	}
	ix, err := index.Open(s.path(indexFile))
	if err != nil {
		return err
	}
	s.feeds = map[uint64]*changefeed.Feed{}
	v, err := s.readCheckpoint(ix)
	if err == nil {
		err = errors.Join(s.removeStrayFeeds(), disk.SyncDir(s.path("")))
	}
	if err != nil {
		return errors.Join(err, s.closeFeeds(), ix.Close())
	}
	s.view.Store(v)
	s.torn, s.backlog = false, 0
	return nil
}

func (s *Store) readCheckpoint(ix *index.Index) (*View, error) {
	r, err := ix.Snapshot(func() {})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	read := func(name string, target any) {
		if value := r.Get(metaKey(name)); value != "" && err == nil {
			if err = json.Unmarshal([]byte(value), target); err != nil {
				err = fmt.Errorf("read %q from %s: %w", name, s.path(indexFile), err)
			}
		}
	}
	var h head
	cat, progress := new(catalog), btree.NewMap[uint64, Progress](8)
	read(metaHead, &h)
	read(metaCatalog, cat)
	cat.arrange()
	s.unerased = h.Unerased
	s.stored = stored{head: string(marshal(h)), catalog: cat, feeds: map[uint64]storedFeed{}}
	for id, c := range cat.byID {
		var feed storedFeed
		if read(metaFeed(id), &feed); err != nil {
			return nil, err
		}
		if c.Feed, err = s.openFeed(id, feed.Manifest); err != nil {
			return nil, fmt.Errorf("%s: %w", c, err)
		}
		feed.revision = c.Feed.Revision()
		s.stored.feeds[id] = feed
		progress.Set(id, feed.Progress)
	}
	if err != nil {
		return nil, err
	}
	s.requests, err = requests.Decode([]byte(r.Get(metaKey(metaRequests))))
	return newView(h.Index, h.Time, cat, progress, ix), err
}

func (s *Store) checkpointInBackground() {
	delay := s.options.CheckpointInterval
	for {
		select {
		case <-s.closing:
			return
		case <-s.checkpointDue:
		case <-time.After(delay):
		}
		failing := s.checkpointFailure.get() != nil
		delay = s.options.CheckpointInterval
		if err := s.Checkpoint(); err != nil && !s.isClosing() {
			if !failing {
				s.options.Logger.Error("checkpoints are failing; writes will pause if this goes on", "error", err)
			}
			select {
			case <-s.closing:
			case <-time.After(maxRetryDelay):
			}
			delay = 0
		}
	}
}

// Checkpoint makes everything applied before the call durable. Apply goes on meanwhile.
func (s *Store) Checkpoint() error {
	s.checkpointMu.Lock()
	defer s.checkpointMu.Unlock()
	return s.checkpoint()
}

// frozen is a checkpoint that has yet to be written.
type frozen struct {
	stored
	index              *index.Index
	changed, forgotten map[uint64]*changefeed.Feed
	backlog            int64
}

func (s *Store) checkpoint() error {
	next, err := s.freeze()
	if next == nil {
		return err
	}
	// That is about as much memory as a full overlay takes.
	if err = next.write(int(s.options.CheckpointBytes / 8)); err != nil {
		s.stored.unsure = true
		s.applyMu.Lock()
		s.backlog += next.backlog
		s.applyMu.Unlock()
	} else {
		s.stored = next.stored
		err = s.removeReplaced(next)
		s.stored.unsure = err != nil
	}
	if err != nil {
		err = fmt.Errorf("checkpoint: %w", err)
	}
	s.checkpointFailure.set(err)
	return err
}

// freeze sets the state aside, or returns nil if the last checkpoint has it all.
func (s *Store) freeze() (*frozen, error) {
	s.applyMu.Lock()
	defer s.applyMu.Unlock()
	if s.torn {
		return nil, errTorn
	}
	v := s.View()
	next := &frozen{
		stored: stored{head: string(marshal(head{v.Index, v.Time, s.unerased})), catalog: v.catalog, feeds: maps.Clone(s.stored.feeds)},
		index:  v.index, changed: map[uint64]*changefeed.Feed{}, forgotten: map[uint64]*changefeed.Feed{}, backlog: s.backlog,
	}
	batch, err := v.index.Begin()
	if err != nil {
		return nil, err
	}
	defer batch.Close()
	for id, feed := range s.feeds {
		feed.ReleaseBuffer()
		// Compaction may go on meanwhile; read in this order, the revision can only be too old.
		if revision := feed.Revision(); v.catalog.byID[id] == nil {
			next.forgotten[id] = feed
			delete(next.feeds, id)
			batch.Delete(metaKey(metaFeed(id)))
		} else if revision != next.feeds[id].revision || s.stored.unsure {
			next.changed[id], next.feeds[id] = feed, storedFeed{v.Progress(id), feed.Manifest(), revision}
			batch.Set(metaKey(metaFeed(id)), string(marshal(next.feeds[id])))
		}
	}
	if next.head == s.stored.head && len(next.changed) == 0 && !s.stored.unsure {
		return nil, nil
	}
	batch.Set(metaKey(metaHead), next.head)
	batch.Set(metaKey(metaRequests), string(s.requests.Encode()))
	if v.catalog != s.stored.catalog {
		batch.Set(metaKey(metaCatalog), string(marshal(v.catalog)))
	}
	batch.Publish(func() {})
	v.index.Freeze()

	s.backlog = 0
	s.backlogShrank.Broadcast()
	select {
	case <-s.checkpointDue:
	default:
	}
	return next, nil
}

// write syncs the feeds first, so that the index never names bytes that a crash could lose.
func (f *frozen) write(maxWaitingBytes int) error {
	for _, feed := range f.changed {
		if err := feed.Sync(); err != nil {
			return err
		}
	}
	return f.index.Commit(func(space uint64) bool { return space == metaSpace || f.catalog.byID[space] != nil }, maxWaitingBytes)
}

// removeReplaced removes the files that only earlier checkpoints named.
func (s *Store) removeReplaced(done *frozen) error {
	for id, feed := range done.changed {
		if err := feed.Sweep(done.feeds[id].Manifest); err != nil {
			return err
		}
	}
	for id, feed := range done.forgotten {
		if err := errors.Join(feed.Close(), os.RemoveAll(s.path(feedPath(id)))); err != nil {
			return err
		}
		s.applyMu.Lock()
		delete(s.feeds, id)
		s.applyMu.Unlock()
	}
	return nil
}
