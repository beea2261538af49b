package api

import (
	"context"
	"io"

	"github.com/freshetdb/freshet/docstore"
)

const exportWriteBytes = 256 << 10

// Export is a container's documents at one point of the log. It holds them on disk until Close.
type Export struct {
	container *docstore.Container
	live      *docstore.Live
}

// Export pins the documents that exist now.
func (s *Service) Export(ctx context.Context, name Name) (*Export, error) {
	c, err := s.Container(ctx, name)
	if err != nil {
		return nil, err
	}
	live, err := s.store.PinLive(c.ID)
	if err != nil {
		return nil, err
	}
	live.Seqs.AndNot(live.Expired)
	return &Export{c, live}, nil
}

// WriteLines writes the documents as JSON Lines with their system properties, in the order of their last writes.
// One that is purged meanwhile is left out.
func (e *Export) WriteLines(w io.Writer) error {
	seqs := e.live.Seqs
	if seqs.IsEmpty() {
		return nil
	}
	var lines []byte
	for change, err := range e.container.Feed.Scan(seqs.Minimum()-1, seqs.Maximum()) {
		if err != nil {
			return err
		}
		if !change.Op.IsVersion() || !seqs.Contains(change.Seq) {
			continue
		}
		if lines = append(e.container.Document(change).AppendJSON(lines), '\n'); len(lines) >= exportWriteBytes {
			if _, err := w.Write(lines); err != nil {
				return err
			}
			lines = lines[:0]
		}
	}
	_, err := w.Write(lines)
	return err
}

// Close releases the documents.
func (e *Export) Close() { e.live.Release() }
