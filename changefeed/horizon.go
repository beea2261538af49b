package changefeed

import (
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/internal/disk"
)

// past is the immutable state of the feed up to its horizon.
type past struct {
	horizon uint64
	time    int64 // of the change at the horizon
	// dead holds the seqs that are gone for readers but may still be in a segment that was not worth rewriting.
	dead      *roaring64.Bitmap
	fileBytes int64
}

func (p past) hides(seq uint64) bool { return seq <= p.horizon && p.dead.Contains(seq) }

func loadPast(dir string, m Manifest) (past, error) {
	p := past{horizon: m.Horizon, time: m.HorizonTime, dead: roaring64.New(), fileBytes: m.DeadBytes}
	if m.DeadBytes == 0 {
		return p, nil
	}
	path := filepath.Join(dir, deadName(m.Horizon))
	content, err := os.ReadFile(path)
	if err != nil {
		return p, err
	}
	if err := checkHeader(path, content, deadMagic); err != nil {
		return p, err
	}
	body := content[fileHeader:]
	if len(body) < 4 || le.Uint32(body) != crc32.Checksum(body[4:], castagnoli) {
		return p, &CorruptionError{path, fileHeader, errors.New("the checksum is wrong")}
	}
	return p, p.dead.UnmarshalBinary(body[4:])
}

func (p *past) save(dir string) error {
	if p.dead.IsEmpty() {
		return nil
	}
	p.dead.RunOptimize()
	bitmap, err := p.dead.ToBytes()
	if err != nil {
		return err
	}
	content := append(le.AppendUint32(header(deadMagic), crc32.Checksum(bitmap, castagnoli)), bitmap...)
	p.fileBytes = int64(len(content))
	return disk.Replace(filepath.Join(dir, deadName(p.horizon)), content)
}

// Horizon returns the seq above which every change is still there.
func (f *Feed) Horizon() uint64 {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.past.horizon
}

// room returns where the horizon is, and how far towards limit the pins let it move.
func (f *Feed) room(limit uint64) (past, uint64) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.past, min(limit, f.lowestPin())
}

// Advance moves the horizon to the last end of a transaction that is at or below limit and every pin.
// What it leaves behind is gone for readers at once; Compact frees the space.
func (f *Feed) Advance(limit uint64) error {
	old, limit := f.room(limit)
	next, err := f.pastAt(old, limit)
	if err != nil || next.horizon == old.horizon {
		return err
	}
	garbage, err := f.weigh(old.dead, &next)
	if err == nil {
		err = next.save(f.dir)
	}
	if err != nil {
		return err
	}
	if !f.install(next, garbage) {
		return os.RemoveAll(filepath.Join(f.dir, deadName(next.horizon)))
	}
	return nil
}

// pastAt reads the changes between the horizon and limit. The result's dead set holds only what they kill.
func (f *Feed) pastAt(old past, limit uint64) (past, error) {
	next := past{horizon: old.horizon, dead: roaring64.New()}
	var killed []uint64
	for c, err := range f.Scan(old.horizon, limit) {
		if err != nil {
			return next, err
		}
		if c.Prev != 0 {
			killed = append(killed, c.Prev)
		}
		if c.leavesNothing() {
			killed = append(killed, c.Seq)
		}
		if c.TxnEnd {
			next.dead.AddMany(killed)
			next.horizon, next.time, killed = c.Seq, c.Time, killed[:0]
		}
	}
	return next, nil
}

// weigh returns the bytes that next.dead adds to the garbage of each segment. Then it adds the seqs that were
// dead before, except those of segments that have been rewritten without them.
func (f *Feed) weigh(before *roaring64.Bitmap, next *past) (map[*files]int64, error) {
	garbage := map[*files]int64{}
	kept := roaring64.New()
	for _, s := range f.snapshot() {
		if s.Garbage > 0 {
			kept.AddRange(s.First, s.Last+1)
		}
		if next.dead.Rank(s.Last) == next.dead.Rank(s.First-1) {
			continue
		}
		raw, err := s.rawSlots(0, s.Count)
		if err != nil {
			return nil, err
		}
		for entry := range slices.Chunk(raw, slotSize) {
			if at := decodeSlot(entry); next.dead.Contains(at.seq) && !before.Contains(at.seq) {
				garbage[s.files] += int64(at.plainSize)
			}
		}
	}
	kept.And(before)
	next.dead.Or(kept)
	return garbage, nil
}

// install makes next the feed's past, unless a pin has come in its way.
func (f *Feed) install(next past, garbage map[*files]int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lowestPin() < next.horizon {
		return false
	}
	for i := range f.segments {
		f.segments[i].Garbage += garbage[f.segments[i].files]
	}
	f.generation++
	if f.past.fileBytes > 0 {
		path := filepath.Join(f.dir, deadName(f.past.horizon))
		f.obsolete = append(f.obsolete, obsolete{since: f.generation, deadPath: path})
	}
	f.past = next
	return true
}

func (f *Feed) snapshot() []segment {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.Clone(f.segments)
}
