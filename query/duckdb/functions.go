package duckdb

// void freshetTypeAsJSON(void *info, void *input, void *output);
import "C"

import (
	"errors"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/query/duckdb/mask"
	"github.com/freshetdb/freshet/query/duckdb/scan"
)

// registerFunctions adds the functions that scans call. The driver's own API for that calls Go once a row, not once a vector.
func registerFunctions(connection api.Connection) (*mask.Table, error) {
	live := newFunction(scan.MaskFunction, api.CreateLogicalType(api.TypeBoolean), api.TypeBigInt, api.TypeUBigInt, api.TypeBigInt)
	defer api.DestroyScalarFunction(&live)
	text := newFunction(scan.TextFunction, api.CreateLogicalType(api.TypeVarchar), api.TypeBigInt)
	defer api.DestroyScalarFunction(&text)
	scanInputs := mask.Define(live, text)
	// A cast would parse each value, and refuse some that documents may hold, such as half a surrogate pair.
	asJSON := newFunction(scan.JSONFunction, jsonType(), api.TypeVarchar)
	defer api.DestroyScalarFunction(&asJSON)
	api.ScalarFunctionSetFunction(asJSON, C.freshetTypeAsJSON)
	for _, function := range []api.ScalarFunction{live, text, asJSON} {
		if api.RegisterScalarFunction(connection, function) == api.StateError {
			return nil, errors.New("register the scan functions")
		}
	}
	return scanInputs, nil
}

// newFunction destroys result.
func newFunction(name string, result api.LogicalType, parameters ...api.Type) api.ScalarFunction {
	function := api.CreateScalarFunction()
	api.ScalarFunctionSetName(function, name)
	api.ScalarFunctionSetReturnType(function, result)
	api.DestroyLogicalType(&result)
	for _, id := range parameters {
		parameter := api.CreateLogicalType(id)
		api.ScalarFunctionAddParameter(function, parameter)
		api.DestroyLogicalType(&parameter)
	}
	return function
}
