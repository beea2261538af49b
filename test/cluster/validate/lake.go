package validate

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/test/suite"
)

// The transaction identifiers of docs/formats/delta.md.
const (
	positionTxn = "freshet"
	termTxn     = "freshet.term"
)

// Lake checks every version that a container's table still has. Each must hold exactly the documents that the feed
// leaves at its position, in files that exist. Positions and terms never fall, and the last position ends the feed.
func Lake(ctx context.Context, folder, database, container string, feed []wire.FeedChange) error {
	if err := checkTable(ctx, folder, lake.TableDir(database, container), feed); err != nil {
		return fmt.Errorf("%w: %s: %w", ErrLake, container, err)
	}
	return nil
}

func checkTable(ctx context.Context, folder, dir string, feed []wire.FeedChange) error {
	opened, err := lake.Open(ctx, folder, lake.Options{})
	if err != nil {
		return err
	}
	defer opened.Close()
	r := replay{table: opened.Table(dir), feed: feed, seqs: map[string]uint64{}, live: map[uint64]string{}, files: map[string][]lakeRow{}}
	latest, err := r.table.Refresh(ctx)
	if err != nil {
		return err
	}
	for version := range latest.Version + 1 {
		snapshot, err := r.table.At(ctx, version)
		if errors.Is(err, fault.Gone) {
			continue
		}
		if err == nil {
			err = r.check(ctx, snapshot)
		}
		if err != nil {
			return fmt.Errorf("version %d: %w", version, err)
		}
	}
	if len(r.feed) > 0 {
		return fmt.Errorf("it ends before change %d", r.feed[0].Seq)
	}
	return nil
}

// replay follows a feed from version to version of its table.
type replay struct {
	table          *lake.Table
	feed           []wire.FeedChange // what is still to come
	position, term int64
	seqs           map[string]uint64 // by key and id
	live           map[uint64]string // values by seq
	files          map[string][]lakeRow
}

type lakeRow struct {
	seq   uint64
	value string
}

func (r *replay) check(ctx context.Context, snapshot *lake.Snapshot) error {
	position, term := snapshot.Txns[positionTxn], snapshot.Txns[termTxn]
	if position < r.position || term < r.term {
		return fmt.Errorf("position %d of term %d follows position %d of term %d", position, term, r.position, r.term)
	}
	r.position, r.term = position, term
	for ; len(r.feed) > 0 && r.feed[0].Seq <= uint64(position); r.feed = r.feed[1:] {
		change := r.feed[0]
		if change.Seq == uint64(position) && change.TxnContinues {
			return fmt.Errorf("position %d is within a transaction", position)
		}
		identity := string(change.PartitionKey) + change.ID
		delete(r.live, r.seqs[identity])
		if r.seqs[identity] = change.Seq; change.Document != nil {
			r.live[change.Seq] = valueOf(change)
		}
	}
	found := map[uint64]bool{}
	for _, file := range snapshot.Files {
		rows, err := r.rows(file)
		if err != nil {
			return err
		}
		deleted, err := r.table.Deleted(ctx, file)
		if err != nil {
			return err
		}
		for number, row := range rows {
			if deleted != nil && deleted.ContainsInt(number) {
				continue
			}
			if value, live := r.live[row.seq]; !live || value != row.value || found[row.seq] {
				return fmt.Errorf("the row of change %d is superseded, wrong or repeated", row.seq)
			}
			found[row.seq] = true
		}
	}
	if len(found) != len(r.live) {
		return fmt.Errorf("it has %d of %d documents", len(found), len(r.live))
	}
	return nil
}

func (r *replay) rows(file *lake.File) ([]lakeRow, error) {
	if r.files[file.Path] == nil {
		rows, err := parquet.ReadFile[suite.LakeRow](filepath.Join(r.table.Location(), file.Path))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			r.files[file.Path] = append(r.files[file.Path], lakeRow{uint64(row.Seq), valueOf(wire.FeedChange{Document: []byte(row.Doc)})})
		}
	}
	return r.files[file.Path], nil
}
