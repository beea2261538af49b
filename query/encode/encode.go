package encode

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/freshetdb/freshet/query"
)

// flushSize is how much text gathers before it is written.
const flushSize = 64 << 10

// writeRows appends each row to buffer and writes the buffer as it fills. It returns what is still to be written.
func writeRows(w io.Writer, buffer []byte, result *query.Result, cellOf func(arrow.Field, arrow.Array) (appender, error),
	appendRow func(dst []byte, cells []appender, row int) []byte,
) ([]byte, error) {
	cells := make([]appender, len(result.Columns()))
	err := result.EachBatch(func(batch arrow.RecordBatch) (err error) {
		for i := range cells {
			if cells[i], err = cellOf(result.Schema().Field(i), batch.Column(i)); err != nil {
				return err
			}
		}
		for row := range int(batch.NumRows()) {
			if buffer = appendRow(buffer, cells, row); len(buffer) >= flushSize {
				if _, err := w.Write(buffer); err != nil {
					return err
				}
				buffer = buffer[:0]
			}
		}
		return nil
	})
	return buffer, err
}

// Arrow writes an IPC stream. After an error the stream has no end mark, and stops inside a message, because readers
// also take a stream that stops between two messages to be whole.
func Arrow(w io.Writer, result *query.Result) error {
	writer := ipc.NewWriter(w, ipc.WithSchema(result.Schema()))
	if err := result.EachBatch(writer.Write); err != nil {
		_, _ = w.Write([]byte{0xff, 0xff, 0xff, 0xff, 8, 0, 0, 0, 0}) // the query's error matters more
		return err
	}
	return writer.Close()
}
