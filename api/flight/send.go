package flight

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/freshetdb/freshet/query"
)

// maxMessageBytes is within the 4 MiB that gRPC's clients take by default. A single row may be larger.
const maxMessageBytes = 3 << 20

func send(stream flight.DataStreamWriter, result *query.Result) error {
	writer := flight.NewRecordWriter(stream, ipc.WithSchema(result.Schema()))
	if err := eachBatch(result, func(batch arrow.RecordBatch) error { return sendInParts(writer, batch) }); err != nil {
		return err
	}
	return writer.Close()
}

func sendInParts(writer *flight.Writer, batch arrow.RecordBatch) error {
	rows := batch.NumRows()
	size, err := encodedSize(batch)
	if err != nil {
		return err
	}
	if rows <= 1 || size <= maxMessageBytes {
		return writer.Write(batch)
	}
	first, second := batch.NewSlice(0, rows/2), batch.NewSlice(rows/2, rows)
	defer first.Release()
	defer second.Release()
	if err := sendInParts(writer, first); err != nil {
		return err
	}
	return sendInParts(writer, second)
}

// encodedSize counts only the part of the buffers that a slice covers, and copies none of it.
func encodedSize(batch arrow.RecordBatch) (int, error) {
	payload, err := ipc.GetRecordBatchPayload(batch)
	if err != nil {
		return 0, err
	}
	defer payload.Release()
	var size counter
	err = payload.SerializeBody(&size)
	return int(size), err
}

type counter int

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}
