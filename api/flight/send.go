package flight

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"

	"github.com/freshetdb/freshet/query"
)

const (
	// maxMessageBytes is within the 4 MiB that gRPC's clients take by default. A single row may be larger.
	maxMessageBytes = 3 << 20
	// The engine's batches are small, and each costs a client time. They are merged up to this size, or for this long.
	mergedBytes = 1000 << 10
	mergeTime   = 50 * time.Millisecond
)

// sender writes a result as few, large messages.
type sender struct {
	writer    *ipc.Writer
	held      []arrow.RecordBatch
	heldBytes uint64
	lastSent  time.Time
}

func send(stream grpc.ServerStream, result *query.Result) error {
	s := &sender{writer: ipc.NewWriterWithPayloadWriter(payloadWriter{stream}, ipc.WithSchema(result.Schema()))}
	defer s.drop()
	if err := result.EachBatch(s.add); err != nil {
		return err
	}
	if err := s.flush(); err != nil {
		return err
	}
	return s.writer.Close()
}

func (s *sender) add(batch arrow.RecordBatch) error {
	var size uint64
	for _, column := range batch.Columns() {
		size += column.Data().SizeInBytes()
	}
	if s.heldBytes+size > mergedBytes {
		if err := s.flush(); err != nil {
			return err
		}
	}
	batch.Retain()
	s.held, s.heldBytes = append(s.held, batch), s.heldBytes+size
	if s.heldBytes > mergedBytes || time.Since(s.lastSent) > mergeTime {
		return s.flush()
	}
	return nil
}

func (s *sender) drop() {
	for _, batch := range s.held {
		batch.Release()
	}
	s.held, s.heldBytes, s.lastSent = s.held[:0], 0, time.Now()
}

func (s *sender) flush() error {
	defer s.drop()
	if merged := s.merge(); merged != nil {
		defer merged.Release()
		return s.writer.Write(merged)
	}
	for _, batch := range s.held {
		if err := s.writeInParts(batch); err != nil {
			return err
		}
	}
	return nil
}

// merge returns nil if there is nothing to merge, or the library cannot concatenate a column's type.
func (s *sender) merge() arrow.RecordBatch {
	if len(s.held) < 2 {
		return nil
	}
	columns, parts := make([]arrow.Array, s.held[0].NumCols()), make([]arrow.Array, len(s.held))
	for i := range columns {
		for j, batch := range s.held {
			parts[j] = batch.Column(i)
		}
		var err error
		if columns[i], err = array.Concatenate(parts, memory.DefaultAllocator); err != nil {
			return nil
		}
		defer columns[i].Release()
	}
	return array.NewRecordBatch(s.held[0].Schema(), columns, -1)
}

func (s *sender) writeInParts(batch arrow.RecordBatch) error {
	payload, err := ipc.GetRecordBatchPayload(batch)
	if err != nil {
		return err
	}
	rows, size := batch.NumRows(), bodySize(payload)
	payload.Release()
	if rows <= 1 || size <= maxMessageBytes {
		return s.writer.Write(batch)
	}
	first, second := batch.NewSlice(0, rows/2), batch.NewSlice(rows/2, rows)
	defer first.Release()
	defer second.Release()
	if err := s.writeInParts(first); err != nil {
		return err
	}
	return s.writeInParts(second)
}
