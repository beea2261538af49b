package duckdb

import "C"

import (
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/analytical/schema/tape"
	"github.com/freshetdb/freshet/query/duckdb/vector"
)

//export freshetTypeAsJSON
func freshetTypeAsJSON(_, input, output unsafe.Pointer) {
	typeAsJSON(api.DataChunk{Ptr: input}, api.Vector{Ptr: output})
}

// typeAsJSON is the body of scan.JSONFunction. DuckDB's JSON functions refuse half a surrogate pair, so one document
// with a cut emoji would fail every query that looks into the column.
func typeAsJSON(input api.DataChunk, output api.Vector) {
	source, length := api.DataChunkGetVector(input, 0), api.DataChunkGetSize(input)
	texts := vector.StringsOf(source, length)
	var row api.IdxT
	for row < length && !tape.HasLoneSurrogate(texts.At(row)) {
		row++
	}
	if row == length {
		api.VectorReferenceVector(output, source)
		return
	}
	api.VectorEnsureValidityWritable(output)
	var spelled []byte
	for row := range length {
		if text := texts.At(row); text == nil {
			api.ValiditySetRowValidity(api.VectorGetValidity(output), row, false)
		} else {
			spelled = tape.SpellLoneSurrogates(spelled[:0], text)
			api.VectorAssignStringElementLen(output, row, spelled)
		}
	}
}
