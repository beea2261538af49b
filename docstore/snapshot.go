package docstore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/freshetdb/freshet/docstore/internal/bundle"
	"github.com/freshetdb/freshet/internal/disk"
)

// OpenSnapshot returns a stream of the newest checkpoint. Later checkpoints and compaction do not disturb it.
func (s *Store) OpenSnapshot() (io.ReadCloser, int64, error) {
	s.checkpointMu.Lock()
	defer s.checkpointMu.Unlock()
	if s.stored.unsure {
		if err := s.checkpoint(); err != nil {
			return nil, 0, err
		}
	}
	var files bundle.Bundle
	if err := s.gather(&files); err != nil {
		return nil, 0, errors.Join(fmt.Errorf("open a snapshot: %w", err), files.Close())
	}
	stream, size := files.Stream()
	return stream, size, nil
}

// OpenBackup is OpenSnapshot for everything applied by the time that prepare returns. No horizon moves and nothing is
// erased from the call of prepare on, so the feeds in the snapshot reach back to whatever prepare finds in the lake.
func (s *Store) OpenBackup(prepare func() error) (io.ReadCloser, error) {
	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	if err := prepare(); err != nil {
		return nil, err
	}
	if err := s.Checkpoint(); err != nil {
		return nil, err
	}
	stream, _, err := s.OpenSnapshot()
	return stream, err
}

func (s *Store) gather(files *bundle.Bundle) error {
	// A nameless copy, because bbolt cannot reuse pages for as long as a slow receiver keeps a transaction open.
	index, err := os.CreateTemp(s.dir, "snapshot-")
	if err != nil {
		return err
	}
	var size int64
	if err = os.Remove(index.Name()); err == nil {
		size, err = s.View().index.WriteTo(index)
	}
	if files.Add(indexFile, index, size); err != nil {
		return err
	}
	for id, feed := range s.stored.feeds {
		for _, wanted := range feed.Manifest.Files() {
			name := filepath.Join(feedPath(id), wanted.Name)
			file, err := os.Open(s.path(name))
			if err != nil {
				return err
			}
			files.Add(name, file, wanted.Size)
		}
	}
	return nil
}

// Restore replaces the whole state by a snapshot's. A stream that is damaged or cut short changes nothing.
// Feeds of earlier views are closed.
func (s *Store) Restore(snapshot io.Reader) error {
	incoming := filepath.Join(s.dir, incomingDir)
	err := s.removeIncoming()
	if err == nil {
		err = bundle.Unpack(snapshot, incoming)
	}
	if err == nil {
		err = s.switchTo(incoming)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("restore a snapshot: %w", err), s.removeIncoming())
	}
	s.watchers.wakeAll(nil)
	return nil
}

func (s *Store) switchTo(incoming string) error {
	// Opening it refuses a newer format while the present state is still whole.
	trial := &Store{dir: s.dir, current: incoming}
	if err := trial.load(); err != nil {
		return err
	}
	if err := errors.Join(trial.verifyFeeds(), trial.closeFiles()); err != nil {
		return err
	}

	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	s.checkpointMu.Lock()
	defer s.checkpointMu.Unlock()
	s.applyMu.Lock()
	defer s.applyMu.Unlock()
	if s.isClosing() {
		return errTorn
	}
	received := filepath.Join(s.dir, receivedDir)
	if err := os.RemoveAll(received); err != nil {
		return err
	}
	if err := os.Rename(incoming, received); err != nil {
		return err
	}
	s.indexes.Load().Close()
	if err := errors.Join(s.closeFiles(), s.adoptReceived()); err != nil {
		return err
	}
	if err := s.load(); err != nil {
		return err
	}
	s.openIndexes()
	return nil
}

// verifyFeeds keeps one bad sector of the sender from replacing every good copy.
func (s *Store) verifyFeeds() error {
	for _, c := range s.View().catalog.byID {
		if err := c.Feed.Verify(); err != nil {
			return fmt.Errorf("the sender's copy of %s is damaged, so transfer leadership and replace that node: %w", c, err)
		}
	}
	return nil
}

func (s *Store) removeIncoming() error { return os.RemoveAll(filepath.Join(s.dir, incomingDir)) }

// adoptReceived makes a received snapshot current, also after a crash in the middle of doing so.
func (s *Store) adoptReceived() error {
	received := filepath.Join(s.dir, receivedDir)
	if _, err := os.Stat(received); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := disk.SyncDir(s.dir); err != nil {
		return err
	}
	if err := os.RemoveAll(s.current); err != nil {
		return err
	}
	if err := os.Rename(received, s.current); err != nil {
		return err
	}
	return disk.SyncDir(s.dir)
}
