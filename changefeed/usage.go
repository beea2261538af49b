package changefeed

// Usage is the space that a feed's records would take uncompressed, in bytes.
type Usage struct {
	Readable int64
	Garbage  int64 // gone for readers, and not yet freed
}

// Usage adds up the segments.
func (f *Feed) Usage() Usage {
	f.mu.RLock()
	defer f.mu.RUnlock()
	var usage Usage
	for _, s := range f.segments {
		usage.Readable += s.liveBytes() - fileHeader
		usage.Garbage += s.Garbage
	}
	return usage
}

// HorizonFreeing returns the lowest horizon, up to limit, that would turn this many readable bytes into garbage.
func (f *Feed) HorizonFreeing(bytes int64, limit uint64) (uint64, error) {
	now, limit := f.room(limit)
	for c, err := range f.Scan(now.horizon, limit) {
		if err != nil {
			return 0, err
		}
		if c.leavesNothing() {
			bytes -= int64(c.Size())
		}
		if c.Prev != 0 {
			size, err := f.sizeOf(c.Prev)
			if err != nil {
				return 0, err
			}
			bytes -= size
		}
		if bytes <= 0 && c.TxnEnd {
			return c.Seq, nil
		}
	}
	return limit, nil
}

func (f *Feed) sizeOf(seq uint64) (int64, error) {
	s, past, err := f.locate(seq)
	if err != nil || past.hides(seq) {
		return 0, err
	}
	at, err := s.seek(seq)
	if at.seq != seq {
		return 0, err
	}
	return int64(at.plainSize), err
}
