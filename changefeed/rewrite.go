package changefeed

import (
	"errors"
	"slices"

	"github.com/freshetdb/freshet/internal/disk"
)

const (
	rewriteBufferBytes = 1 << 20
	// smallRun is how many small neighbours are worth merging although they hold little garbage.
	smallRun = 4
)

func (s *SegmentInfo) mostlyGarbage() bool { return s.Garbage > 0 && s.Garbage >= s.liveBytes() }

// Compact rewrites one run of segments, if there is one that is mostly garbage or made of small pieces, and
// reports whether it did. The files that it replaces stay until Sweep.
func (f *Feed) Compact() (bool, error) {
	segments := f.finished(func(tail segment) bool {
		return tail.mostlyGarbage() && tail.Garbage >= f.segmentBytes/16
	})
	for start := 0; start < len(segments); {
		end, kept, worthwhile := start, int64(0), false
		for ; end < len(segments); end++ {
			s := segments[end]
			kept += s.liveBytes()
			small := s.liveBytes() < f.segmentBytes/smallRun
			if !small && !s.mostlyGarbage() || end > start && kept > f.segmentBytes {
				break
			}
			worthwhile = worthwhile || s.mostlyGarbage()
		}
		if worthwhile || end-start >= smallRun {
			return true, f.rewrite(segments[start:end], rewriting{})
		}
		start = max(end, start+1)
	}
	return false, nil
}

// Erase turns every change that matches into OpErased, and removes those that are gone for readers but still
// on disk. It reads the whole feed. The files that it replaces stay until Sweep.
func (f *Feed) Erase(matches func(*Change) bool) error {
	for _, s := range f.finished(func(segment) bool { return true }) {
		found := false
		err := s.all(func(c *Change) bool {
			found = matches(c)
			return !found
		})
		if err == nil && found {
			err = f.rewrite([]segment{s}, rewriting{erase: matches})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// finished returns the segments that will not grow, having ended the last one if seal says so.
func (f *Feed) finished(seal func(tail segment) bool) []segment {
	f.writeMu.Lock()
	defer f.writeMu.Unlock()
	segments := f.snapshot()
	if n := len(segments); n > 0 && !f.sealed {
		if f.sealed = segments[n-1].Count > 0 && seal(segments[n-1]); !f.sealed {
			return segments[:n-1]
		}
	}
	return segments
}

func (s *segment) all(visit func(*Change) bool) error {
	if err := s.files.open(); err != nil {
		return err
	}
	return s.each(s.start(), visit)
}

// rewriting is what a rewrite does besides leaving out dead records.
type rewriting struct {
	erase func(*Change) bool
	pack  bool // which it does anyway to what was packed before
}

func (r rewriting) erases(c *Change) bool { return r.erase != nil && r.erase(c) }

// rewrite replaces adjoining segments by one.
func (f *Feed) rewrite(run []segment, how rewriting) error {
	f.mu.RLock()
	past, generation := f.past, f.generation+1
	f.mu.RUnlock()
	merged := newSegment(f.dir, SegmentInfo{First: run[0].First, Last: run[len(run)-1].Last, Generation: generation, Bytes: fileHeader}, f.shared)
	err := merged.files.create()
	packer := new(packer)
	if err == nil && (how.pack || slices.ContainsFunc(run, func(s segment) bool { return s.packed() })) {
		packer, err = merged.startPacking(run, func(c *Change) bool { return !past.hides(c.Seq) && !how.erases(c) })
	}
	for i := 0; err == nil && i < len(run); i++ {
		err = merged.copyFrom(run[i], past, how, packer)
	}
	if err == nil {
		err = errors.Join(merged.files.sync(), disk.SyncDir(f.dir))
	}
	if err == nil {
		err = f.replace(run, merged)
	}
	if err != nil {
		return errors.Join(err, merged.files.remove())
	}
	return nil
}

func (s *segment) copyFrom(source segment, past past, how rewriting, packer *packer) error {
	var (
		buffer   []byte
		writeErr error
	)
	err := source.all(func(c *Change) bool {
		if past.hides(c.Seq) {
			return true
		}
		if how.erases(c) {
			c = &Change{Op: OpErased, Seq: c.Seq, Prev: c.Prev, Time: c.Time, TxnEnd: c.TxnEnd}
		}
		if buffer = packer.appendRecord(buffer, c); len(buffer) >= rewriteBufferBytes {
			writeErr, buffer = s.write(buffer), buffer[:0]
		}
		return writeErr == nil
	})
	if err = errors.Join(err, writeErr); err != nil {
		return err
	}
	return s.write(buffer)
}

func (f *Feed) replace(run []segment, merged segment) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return errClosed()
	}
	start := slices.IndexFunc(f.segments, func(s segment) bool { return s.files == run[0].files })
	f.segments = slices.Replace(f.segments, start, start+len(run), merged)
	f.generation = merged.Generation
	for _, s := range run {
		f.obsolete = append(f.obsolete, obsolete{since: f.generation, segment: s.files})
	}
	return nil
}
