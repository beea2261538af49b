package mask_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/query/duckdb/mask"
	"github.com/freshetdb/freshet/query/duckdb/vector"
)

func open(t *testing.T) (api.Connection, *mask.Table) {
	var database api.Database
	var connection api.Connection
	if api.OpenExt("", &database, api.Config{}, new(string)) == api.StateError || api.Connect(database, &connection) == api.StateError {
		t.Fatal("cannot start DuckDB")
	}
	t.Cleanup(func() { api.Disconnect(&connection); api.Close(&database) })
	function, number, truth := api.CreateScalarFunction(), api.CreateLogicalType(api.TypeBigInt), api.CreateLogicalType(api.TypeBoolean)
	defer func() {
		api.DestroyScalarFunction(&function)
		api.DestroyLogicalType(&number)
		api.DestroyLogicalType(&truth)
	}()
	api.ScalarFunctionSetName(function, "live")
	api.ScalarFunctionSetReturnType(function, truth)
	for range 3 {
		api.ScalarFunctionAddParameter(function, number)
	}
	text := api.CreateScalarFunction()
	defer api.DestroyScalarFunction(&text)
	table := mask.Define(function, text)
	api.RegisterScalarFunction(connection, function)
	return connection, table
}

func TestRowsInAnyOrder(t *testing.T) {
	connection, table := open(t)
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		deleted := []*roaring.Bitmap{nil, roaring.New(), roaring.New(), roaring.New()}
		for range random.IntN(9000) {
			deleted[1].Add(60000 + random.Uint32N(7000))
		}
		deleted[3].AddRange(64000, 65000+random.Uint64N(2000))
		deleted[3].RunOptimize()
		key, _ := table.Take()
		table.Set(key, deleted)
		var result api.Result
		api.Query(connection, fmt.Sprintf(`SELECT file, row, live(%d, file, row) FROM (SELECT i // %d %% 4 AS file,
			59000 + i * %d %% 9000 AS row FROM range(2000) t(i))`, key, 1+random.IntN(600), 1+random.IntN(500)), &result)
		chunk := api.FetchChunk(result)
		if chunk.Ptr == nil || api.DataChunkGetSize(chunk) != 2000 {
			t.Fatal("no rows", api.ResultError(&result))
		}
		files, rows := vector.Data[int64](api.DataChunkGetVector(chunk, 0), 2000), vector.Data[int64](api.DataChunkGetVector(chunk, 1), 2000)
		for i, live := range vector.Data[bool](api.DataChunkGetVector(chunk, 2), 2000) {
			if want := deleted[files[i]] == nil || !deleted[files[i]].ContainsInt(int(rows[i])); live != want {
				t.Fatalf("seed %d: row %d of file %d is live: %t", seed, rows[i], files[i], live)
			}
		}
		api.DestroyDataChunk(&chunk)
		api.DestroyResult(&result)
		table.Clear(key)
		table.Return([]int64{key})
	}
}

func TestUnknownKeysAndFilesAreErrors(t *testing.T) {
	connection, table := open(t)
	key, _ := table.Take()
	table.Set(key, []*roaring.Bitmap{nil})
	defer table.Clear(key)
	for _, arguments := range []string{"0, 1", "0, -1", "1, 0", "-1, 0", "1 << 30, 0"} {
		var result api.Result
		api.Query(connection, "SELECT live("+arguments+", 0)", &result)
		if message := api.ResultError(&result); !strings.Contains(message, "unknown file") {
			t.Errorf("%s: %q", arguments, message)
		}
		api.DestroyResult(&result)
	}
}
