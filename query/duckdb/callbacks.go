package duckdb

// #include <stdint.h>
import "C"

import (
	"runtime/cgo"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"
)

// A file that exports functions to C may define none in C, so these stand apart from mask.go.

//export freshetKeepLive
func freshetKeepLive(info, input, output unsafe.Pointer) {
	applyMask(api.FunctionInfo{Ptr: info}, api.DataChunk{Ptr: input}, api.Vector{Ptr: output})
}

//export freshetTypeAsJSON
func freshetTypeAsJSON(_, input, output unsafe.Pointer) {
	typeAsJSON(api.DataChunk{Ptr: input}, api.Vector{Ptr: output})
}

//export freshetForgetMasks
func freshetForgetMasks(handle C.uintptr_t) { cgo.Handle(handle).Delete() }
