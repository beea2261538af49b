package duckdb

/*
#include <stdint.h>

void duckdb_scalar_function_set_extra_info(void *function, void *info, void (*destroy)(void *));
void *duckdb_scalar_function_get_extra_info(void *info);
void freshetKeepLive(void *info, void *input, void *output);
void freshetTypeAsJSON(void *info, void *input, void *output);
void freshetForgetMasks(uintptr_t handle);

// A cgo.Handle is a small integer, and must never be held in a Go pointer.
static void forget(void *handle) { freshetForgetMasks((uintptr_t)handle); }
static void setMasks(void *function, uintptr_t handle) { duckdb_scalar_function_set_extra_info(function, (void *)handle, forget); }
static uintptr_t getMasks(void *info) { return (uintptr_t)duckdb_scalar_function_get_extra_info(info); }
*/
import "C"

import (
	"errors"
	"math"
	"runtime/cgo"
	"sync"
	"unsafe"

	"github.com/RoaringBitmap/roaring/v2"
	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/query/duckdb/scan"
	"github.com/freshetdb/freshet/query/duckdb/vector"
)

// masks holds the superseded rows of the scans now running, by scan and then by file.
type masks struct{ byScan sync.Map }

// register adds the functions that scans call. The driver's own API for that calls Go once a row, not once a vector.
func (m *masks) register(connection api.Connection) error {
	mask := newFunction(scan.MaskFunction, C.freshetKeepLive, api.CreateLogicalType(api.TypeBoolean), api.TypeBigInt, api.TypeUBigInt, api.TypeBigInt)
	defer api.DestroyScalarFunction(&mask)
	C.setMasks(mask.Ptr, C.uintptr_t(cgo.NewHandle(m)))
	// A cast would parse each value, and refuse some that documents may hold, such as half a surrogate pair.
	asJSON := newFunction(scan.JSONFunction, C.freshetTypeAsJSON, jsonType(), api.TypeVarchar)
	defer api.DestroyScalarFunction(&asJSON)
	if api.RegisterScalarFunction(connection, mask) == api.StateError || api.RegisterScalarFunction(connection, asJSON) == api.StateError {
		return errors.New("register the scan functions")
	}
	return nil
}

// newFunction destroys result.
func newFunction(name string, body unsafe.Pointer, result api.LogicalType, parameters ...api.Type) api.ScalarFunction {
	function := api.CreateScalarFunction()
	api.ScalarFunctionSetName(function, name)
	api.ScalarFunctionSetFunction(function, body)
	api.ScalarFunctionSetReturnType(function, result)
	api.DestroyLogicalType(&result)
	for _, id := range parameters {
		parameter := api.CreateLogicalType(id)
		api.ScalarFunctionAddParameter(function, parameter)
		api.DestroyLogicalType(&parameter)
	}
	return function
}

// applyMask is the body of scan.MaskFunction.
func applyMask(info api.FunctionInfo, input api.DataChunk, output api.Vector) {
	length := api.DataChunkGetSize(input)
	if length == 0 {
		return
	}
	all, _ := cgo.Handle(C.getMasks(info.Ptr)).Value().(*masks)
	found, _ := all.byScan.Load(vector.Data[int64](api.DataChunkGetVector(input, 0), 1)[0])
	deleted, _ := found.([]*roaring.Bitmap)
	files, rows := vector.Data[uint64](api.DataChunkGetVector(input, 1), length), vector.Data[int64](api.DataChunkGetVector(input, 2), length)
	if err := keepLive(deleted, files, rows, vector.Data[bool](output, length)); err != nil {
		api.ScalarFunctionSetError(info, err.Error())
	}
}

// keepLive says of each row whether it is absent from its file's bitmap. It works on runs of ascending rows of one
// file, and a vector from a scan is one such run.
func keepLive(deleted []*roaring.Bitmap, files []uint64, rows []int64, live []bool) error {
	live[0] = true
	for filled := 1; filled < len(live); filled *= 2 {
		copy(live[filled:], live[:filled])
	}
	for start := 0; start < len(rows); {
		file, end := files[start], start+1
		if file >= uint64(len(deleted)) {
			return errors.New("the mask was asked about an unknown file")
		}
		for end < len(rows) && files[end] == file && rows[end] > rows[end-1] {
			end++
		}
		if deleted[file] != nil {
			dropDeleted(deleted[file], rows[start:end], live[start:end])
		}
		start = end
	}
	return nil
}

func dropDeleted(deleted *roaring.Bitmap, rows []int64, live []bool) {
	var iterator roaring.IntIterator
	iterator.Initialize(deleted)
	for i := 0; i < len(rows) && rows[i] <= math.MaxUint32; {
		if iterator.AdvanceIfNeeded(uint32(rows[i])); !iterator.HasNext() { //nolint:gosec // checked above
			return
		}
		next := int64(iterator.PeekNext())
		// With no gap among the rows, the next deleted one is exactly this far on.
		if leap := i + int(next-rows[i]); leap < len(rows) && rows[leap] == next {
			i = leap
		}
		for i < len(rows) && rows[i] < next {
			i++
		}
		if i < len(rows) && rows[i] == next {
			live[i] = false
			i++
		}
	}
}
