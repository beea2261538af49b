package flight

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of a FlightData message.
const (
	headerField = 2
	bodyField   = 1000
)

// payloadWriter encodes FlightData itself, which spares a copy of each body. The server's codec sends a buffer as it is.
type payloadWriter struct{ stream grpc.ServerStream }

func (payloadWriter) Start() error { return nil }
func (payloadWriter) Close() error { return nil }

func (w payloadWriter) WritePayload(payload ipc.Payload) error {
	header, size := payload.Meta(), bodySize(payload)
	defer header.Release()
	pool := mem.DefaultBufferPool()
	room := pool.Get(protowire.SizeTag(headerField) + protowire.SizeBytes(header.Len()) + protowire.SizeTag(bodyField) + protowire.SizeBytes(size))
	start := protowire.AppendBytes(protowire.AppendTag((*room)[:0], headerField, protowire.BytesType), header.Bytes())
	start = protowire.AppendVarint(protowire.AppendTag(start, bodyField, protowire.BytesType), uint64(size)) //nolint:gosec // not negative
	if err := payload.SerializeBody(bytes.NewBuffer(start)); err != nil {
		return err
	}
	return w.stream.SendMsg(mem.NewBuffer(room, pool))
}

// bodySize counts only the part of the buffers that a slice covers, and copies none of it.
func bodySize(payload ipc.Payload) int {
	var size counter
	_ = payload.SerializeBody(&size) // counting cannot fail
	return int(size)
}

type counter int

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}
