package duckdb

/*
#include <stdint.h>
#include <stdlib.h>

// The bindings offer these only under a build tag.
void duckdb_connection_get_arrow_options(void *connection, void **options);
void duckdb_destroy_arrow_options(void **options);
void *duckdb_to_arrow_schema(void *options, void **types, char **names, uint64_t count, void *schema);
void *duckdb_data_chunk_to_arrow(void *options, void *chunk, void *array);
*/
import "C"

import (
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/query/duckdb/vector"
)

// converter turns the chunks of one connection into Arrow batches.
type converter struct {
	connection *connection
	options    unsafe.Pointer
}

func newConverter(c *connection) *converter {
	var options unsafe.Pointer
	C.duckdb_connection_get_arrow_options(c.handle.Ptr, &options)
	return &converter{connection: c, options: options}
}

func (c *converter) close() {
	options := c.options
	C.duckdb_destroy_arrow_options(&options)
}

func (c *converter) check(errorData unsafe.Pointer) error {
	if errorData == nil {
		return nil
	}
	data := api.ErrorData{Ptr: errorData}
	defer api.DestroyErrorData(&data)
	return c.connection.failure(api.ErrorDataMessage(data))
}

// dataType is the Arrow type in which values of a logical type arrive.
func (c *converter) dataType(logical api.LogicalType) (arrow.DataType, error) {
	name := C.CString("value")
	defer C.free(unsafe.Pointer(name))
	var exported cdata.CArrowSchema
	defer cdata.ReleaseCArrowSchema(&exported)
	if err := c.check(C.duckdb_to_arrow_schema(c.options, &logical.Ptr, &name, 1, unsafe.Pointer(&exported))); err != nil {
		return nil, err
	}
	schema, err := cdata.ImportCArrowSchema(&exported)
	if err != nil {
		return nil, err
	}
	return schema.Field(0).Type, nil
}

func (c *converter) batch(chunk api.DataChunk, schema *arrow.Schema) (arrow.RecordBatch, error) {
	var exported cdata.CArrowArray
	defer cdata.ReleaseCArrowArray(&exported)
	if err := c.check(C.duckdb_data_chunk_to_arrow(c.options, chunk.Ptr, unsafe.Pointer(&exported))); err != nil {
		return nil, err
	}
	return cdata.ImportCRecordBatchWithSchema(&exported, schema)
}

// interval is how DuckDB lays one out.
type interval struct {
	months, days int32
	micros       int64
}

// carryDays moves whole days out of the microseconds of intervals that would overflow Arrow's nanoseconds,
// which DuckDB does not check.
func carryDays(t sqlType, column api.Vector, length api.IdxT) {
	const microsPerDay, maxMicros = 24 * 3600 * 1_000_000, math.MaxInt64 / 1000
	switch t.id {
	case api.TypeInterval:
		values := vector.Data[interval](column, length)
		for i, value := range values {
			if value.micros > maxMicros || value.micros < -maxMicros {
				values[i].days += int32(value.micros / microsPerDay) //nolint:gosec // at most 2^27
				values[i].micros %= microsPerDay
			}
		}
	case api.TypeList:
		carryDays(t.children[0], api.ListVectorGetChild(column), api.ListVectorGetSize(column))
	case api.TypeMap:
		carryDays(sqlType{id: api.TypeStruct, children: t.children}, api.ListVectorGetChild(column), api.ListVectorGetSize(column))
	case api.TypeArray:
		carryDays(t.children[0], api.ArrayVectorGetChild(column), length*t.arraySize)
	case api.TypeStruct, api.TypeUnion:
		for i, child := range t.children {
			if t.id == api.TypeUnion {
				i++ // the tag comes first
			}
			carryDays(child, api.StructVectorGetChild(column, api.IdxT(i)), length)
		}
	}
}
