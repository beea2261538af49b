package analytical

import (
	"cmp"
	"context"
	"crypto/sha256"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
)

// findings are what an erasure must remove from a table that was searched at some position.
type findings struct {
	position uint64
	rows     *roaring64.Bitmap
	census   *schema.Census // of the live rows that stay
}

// search reads the files that may hold a row to erase, and others until every column is known to be in use.
// Syncs go on meanwhile, and never copy a deleted row.
func (e erasure) search(ctx context.Context) (*findings, error) {
	img, err := e.open(ctx)
	if err != nil {
		return nil, err
	}
	defer img.release()
	// A table whose sync is off has not heard of the deletes, so the store must say what is live.
	superseded := func(uint64) bool { return false }
	if !e.settings.Sync {
		live, err := e.all.config.Source.PinLive(e.id)
		if err != nil {
			return nil, err
		}
		defer live.Release()
		superseded = func(seq uint64) bool { return !live.Seqs.Contains(seq) && !live.Archived.Contains(seq) }
	}
	purged := map[string]bool{}
	for _, hash := range e.idHashes {
		purged[string(hash)] = true
	}
	isPurged := func(id []byte) bool {
		hash := sha256.Sum256(id)
		return purged[string(hash[:])]
	}
	found := &findings{position: img.position, rows: roaring64.New(), census: img.state.Census()}
	for _, p := range img.parts {
		suspect := p.deleted != nil || !e.settings.Sync
		if !suspect && found.census.Complete() {
			continue
		}
		var countErr error
		err := p.eachRow(ctx, func(row shred.Row, deleted bool) bool {
			if (deleted || superseded(row.Seq)) && isPurged(row.ID) {
				found.rows.Add(row.Seq)
			} else if !deleted && !found.census.Complete() {
				countErr = found.census.Count(row.Doc)
			}
			return countErr == nil && (suspect || !found.census.Complete())
		})
		if err = cmp.Or(err, countErr); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// countLater adds the rows that were written after the search to the census.
func (f *findings) countLater(ctx context.Context, parts []part) error {
	for _, p := range parts {
		if p.file.last <= f.position || f.census.Complete() {
			continue
		}
		for row, err := range liveRows(ctx, []part{p}) {
			if err == nil {
				err = f.census.Count(row.Doc)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
