package secondary

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/docstore/internal/wire"
	"github.com/freshetdb/freshet/internal/disk"
)

const (
	runMagic     = "FRSHRUN\x01"
	headerBytes  = int64(len(runMagic))
	trailerBytes = 8
	runPattern   = "%016d-%016d.run"
)

// writeRun merges adjoining runs into a file. Nothing is synced: the checksums show what a crash has damaged.
func writeRun(ctx context.Context, dir string, runs []*run) (_ *run, err error) {
	if err := checkRoom(dir, weigh(runs)); err != nil {
		return nil, err
	}
	merged, entries, readErr := union(runs)
	path := filepath.Join(dir, fmt.Sprintf(runPattern, merged.after, merged.through))
	if merged.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return nil, err
	}
	w := bufio.NewWriterSize(interruptible{ctx, merged.file}, 256<<10)
	_, _ = w.WriteString(runMagic) // a Writer keeps its error for Flush
	if err = cmp.Or(merged.fill(w, entries), readErr()); err == nil {
		err = merged.writeFooter(w)
	}
	if err != nil {
		return nil, errors.Join(err, merged.file.Close(), os.Remove(path))
	}
	return merged, nil
}

// checkRoom keeps an index from filling the disk to where writes are refused.
func checkRoom(dir string, bytes int64) error {
	free, err := disk.Free(dir)
	if err != nil {
		return err
	}
	capacity, err := disk.Capacity(dir)
	if err == nil && free < uint64(bytes)+disk.Reserve(capacity) {
		return errors.New("the data disk is nearly full")
	}
	return err
}

type interruptible struct {
	ctx  context.Context
	file *os.File
}

func (w interruptible) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.file.Write(data)
}

func (r *run) writeFooter(w *bufio.Writer) error {
	r.superseded.RunOptimize()
	superseded, err := r.superseded.ToBytes()
	if err != nil {
		return err
	}
	footer := wire.AppendText(wire.AppendUint(wire.AppendUint(nil, r.after), r.through), superseded)
	footer = wire.AppendUint(footer, uint64(len(r.blocks)))
	for _, b := range r.blocks {
		footer = wire.AppendUint(wire.AppendUint(wire.AppendText(footer, b.fence), uint64(b.size)), uint64(b.count))
		footer = wire.AppendUint(footer, uint64(b.checksum))
	}
	_, _ = w.Write(le.AppendUint32(le.AppendUint32(footer, uint32(len(footer))), crc32.Checksum(footer, castagnoli)))
	return w.Flush()
}

func openRun(path string) (r *run, err error) {
	r = &run{superseded: roaring64.New()}
	if r.file, err = os.Open(path); err != nil {
		return nil, err
	}
	if err := r.readFooter(); err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", path, err), r.file.Close())
	}
	return r, nil
}

func (r *run) readFooter() error {
	info, err := r.file.Stat()
	if err != nil {
		return err
	}
	read := func(offset, size int64) []byte {
		data := make([]byte, size)
		if err == nil {
			_, err = r.file.ReadAt(data, offset)
		}
		return data
	}
	end := info.Size() - trailerBytes
	magic, trailer := read(0, headerBytes), read(end, trailerBytes)
	size := min(int64(le.Uint32(trailer)), info.Size())
	footer := read(end-size, size)
	if err != nil || string(magic) != runMagic || size == 0 || crc32.Checksum(footer, castagnoli) != le.Uint32(trailer[4:]) {
		return cmp.Or(err, errors.New("it is damaged, or of another version"))
	}
	fields := wire.NewReader(footer)
	r.after, r.through = fields.Uint(), fields.Uint()
	superseded := fields.Bytes()
	for range fields.Uint() {
		r.addBlock(fields.Bytes(), int32(fields.Uint()), int32(fields.Uint()), uint32(fields.Uint()))
	}
	return r.superseded.UnmarshalBinary(superseded)
}

// openRuns returns the longest files that adjoin from the feed's start. It removes the others, which a crash left.
func openRuns(dir string) (runs []*run, err error) {
	files, err := os.ReadDir(dir)
	var found []*run
	for _, file := range files {
		if file.Name() == specFile {
			continue
		}
		path := filepath.Join(dir, file.Name())
		if r, damage := openRun(path); damage == nil {
			found = append(found, r)
		} else {
			err = errors.Join(err, os.Remove(path))
		}
	}
	slices.SortFunc(found, func(a, b *run) int { return cmp.Or(cmp.Compare(a.after, b.after), cmp.Compare(b.through, a.through)) })
	var position uint64
	for _, r := range found {
		if r.after == position {
			runs, position = append(runs, r), r.through
		} else {
			err = errors.Join(err, r.file.Close(), os.Remove(r.file.Name()))
		}
	}
	return runs, err
}

func removeRuns(runs []*run) (err error) {
	for _, r := range runs {
		if r.file != nil {
			err = errors.Join(err, os.Remove(r.file.Name()))
		}
	}
	return err
}
