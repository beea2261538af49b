package flight

import (
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	// maxParamBytes bounds a statement's parameters, as Arrow and as JSON. They return to the client in a handle, and
	// gRPC's clients take 4 MiB by default.
	maxParamBytes  = 2 << 20
	maxParamFields = 1 << 16
	maxParamDepth  = 32
)

func errParamsTooLarge() error {
	return fault.New(fault.TooLarge, "a statement's parameters may have 2 MiB, %d fields and %d levels", maxParamFields, maxParamDepth)
}

// upload is the stream of a DoPut, within the limits of parameters.
type upload struct {
	flight.FlightService_DoPutServer
	service  *api.Service
	reserved int64
	refusal  error // the library would hide its kind
}

func (u *upload) Recv() (*flight.FlightData, error) {
	data, err := u.FlightService_DoPutServer.Recv()
	if err != nil {
		return nil, err
	}
	size := int64(len(data.DataHeader) + len(data.DataBody))
	if u.reserved+size > maxParamBytes || !modestSchema(data.DataHeader) {
		u.refusal = errParamsTooLarge()
	} else if u.refusal = u.service.Reserve(size); u.refusal == nil {
		u.reserved += size
		return data, nil
	}
	return nil, u.refusal
}

func (u *upload) release() { u.service.Release(u.reserved) }

// The places of members in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageKind, messageHeader   = 6, 8
	schemaFields, schemaMetadata = 6, 8
	fieldChildren, fieldMetadata = 14, 16
	schemaKind                   = 1
)

// modestSchema checks the counts and the depth in a message that holds a schema. The library allocates and recurses
// as they say, and a process recovers neither from a lack of memory nor from a stack overflow.
func modestSchema(header []byte) bool {
	if len(header) == 0 {
		return true
	}
	message := flatbuffers.Table{Bytes: header, Pos: flatbuffers.GetUOffsetT(header)}
	if message.GetByteSlot(messageKind, 0) != schemaKind {
		return true
	}
	var schema flatbuffers.Table
	message.Union(&schema, flatbuffers.UOffsetT(message.Offset(messageHeader)))
	left := maxParamFields
	var visit func(table flatbuffers.Table, children, metadata flatbuffers.VOffsetT, depth int) bool
	visit = func(table flatbuffers.Table, children, metadata flatbuffers.VOffsetT, depth int) bool {
		count := vectorLength(table, children)
		if left -= count + vectorLength(table, metadata); left < 0 || depth > maxParamDepth {
			return false
		}
		for i := range flatbuffers.UOffsetT(count) {
			child := table.Indirect(table.Vector(flatbuffers.UOffsetT(table.Offset(children))) + i*flatbuffers.SizeUOffsetT)
			if !visit(flatbuffers.Table{Bytes: header, Pos: child}, fieldChildren, fieldMetadata, depth+1) {
				return false
			}
		}
		return true
	}
	return visit(schema, schemaFields, schemaMetadata, 0)
}

func vectorLength(table flatbuffers.Table, member flatbuffers.VOffsetT) int {
	if offset := table.Offset(member); offset != 0 {
		return table.VectorLen(flatbuffers.UOffsetT(offset))
	}
	return 0
}

// cappedAllocator stops compressed parameters from growing past their limit. An allocator can only refuse by a panic.
type cappedAllocator struct{ memory.Allocator }

func (a cappedAllocator) Allocate(size int) []byte {
	if size > maxParamBytes {
		panic(errParamsTooLarge())
	}
	return a.Allocator.Allocate(size)
}

func (a cappedAllocator) Reallocate(size int, old []byte) []byte {
	grown := a.Allocate(size)
	copy(grown, old)
	return grown
}
