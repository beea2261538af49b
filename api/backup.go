package api

import (
	"context"
	"fmt"
	"io"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/api/backup"
	"github.com/freshetdb/freshet/docstore"
)

// Backup is the lake and the store, pinned. It must be closed.
type Backup struct {
	lake  *analytical.Backup
	store io.ReadCloser
}

// Backup pins a state that holds every write acknowledged before the call. It refuses to copy a damaged store.
func (s *Service) Backup(ctx context.Context) (b *Backup, err error) {
	if _, err := s.currentKeyring(ctx); err != nil {
		return nil, err
	}
	if err := s.claim.attempt(ctx); err != nil {
		return nil, fmt.Errorf("a backup needs the lake: %w", err)
	}
	if err := s.store.Check(); err != nil {
		return nil, fmt.Errorf("this node's store is damaged, so take the backup through another: %w", err)
	}
	b = new(Backup)
	b.store, err = s.store.OpenBackup(func() (err error) {
		if b.lake, err = s.tables.PinBackup(ctx); err != nil {
			return err
		}
		return s.raft.Barrier(ctx) // a follower may not yet have what the lake has
	})
	return b, err
}

// Send sends the lake's files first, because only the store's stay whatever happens meanwhile.
func (b *Backup) Send(ctx context.Context, sender *backup.Sender) error {
	err := b.lake.Export(ctx, func(name string, write func(io.Writer) error) error {
		return sender.Put(backup.LakeDir+"/"+name, write)
	})
	if err == nil {
		err = sender.Put(backup.StoreName, backup.From(b.store))
	}
	return sender.End(err)
}

// Close releases the store's files.
func (b *Backup) Close() error { return b.store.Close() }

// StoppedSource shows the analytical tables a store that no log feeds.
func StoppedSource(store *docstore.Store) analytical.Source {
	return stoppedSource{tableSource{&Service{store: store}}}
}

type stoppedSource struct{ tableSource }

func (stoppedSource) Barrier(context.Context) error        { return nil }
func (stoppedSource) Leader() (term uint64, isLeader bool) { return 0, false }
