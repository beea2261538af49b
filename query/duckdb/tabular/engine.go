package tabular

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
	"github.com/freshetdb/freshet/query/duckdb/vector"
)

// mostMemory is generous because the engine holds 2,048 rows at once, and they may be large.
const mostMemory = 4 << 30

var errOutOfMemory = fault.New(fault.Invalid, "the rows are too large: 2,048 are read at once, and these need more memory than this import may use; "+
	"save the data as JSON Lines, which is read record by record, or in files of fewer rows")

// Reader reads tables from files.
type Reader struct {
	MemoryBytes int // 4 GiB if 0
}

func (reader Reader) memory() int { return cmp.Or(reader.MemoryBytes, mostMemory) }

// engine is an instance that is confined to one file.
type engine struct {
	database   api.Database
	connection api.Connection
	file       string // as an SQL literal
}

func open(ctx context.Context, path string, memory int) (*engine, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	var config api.Config
	if api.CreateConfig(&config) == api.StateError {
		return nil, errors.New("configuring the file reader failed")
	}
	defer api.DestroyConfig(&config)
	for name, value := range map[string]string{
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		"enable_external_file_cache":   "false",
		"memory_limit":                 strconv.Itoa(memory) + "B",
		"temp_directory":               "",
		"threads":                      "1", // more would hold rows back in memory to keep their order
	} {
		if api.SetConfig(config, name, value) == api.StateError {
			return nil, errors.New("the file reader has no setting " + name)
		}
	}
	e := &engine{file: sqltext.String(path)}
	var message string
	if api.OpenExt("", &e.database, config, &message) == api.StateError {
		return nil, errors.New("starting the file reader: " + message)
	}
	if api.Connect(e.database, &e.connection) == api.StateError {
		api.Close(&e.database)
		return nil, errors.New("connecting to the file reader failed")
	}
	for _, statement := range []string{
		"SET TimeZone = 'UTC'",
		"SET disable_parquet_prefetching = true", // which holds a whole row group in memory
		"SET read_ahead_depth = 0",
		"SET max_streaming_buffer_size = '1MB'",
		"SET allowed_paths = [" + e.file + ", " + sqltext.String(target) + "]",
		"SET enable_external_access = false",
	} {
		if err := e.query(ctx, statement, func([][]byte) error { return nil }); err != nil {
			e.close()
			return nil, err
		}
	}
	return e, nil
}

func (e *engine) close() {
	api.Disconnect(&e.connection)
	api.Close(&e.database)
}

// describe keeps the engine's statement of the cause, and drops its advice about SQL that the user never wrote.
func (e *engine) describe(message string) error {
	if strings.HasPrefix(message, "Out of Memory") {
		return errOutOfMemory
	}
	message, _, _ = strings.Cut(message, "\n")
	message = strings.NewReplacer(e.file, "", `"`+strings.Trim(e.file, "'")+`"`, "").Replace(message)
	return fault.New(fault.Invalid, "%s", strings.Join(strings.Fields(message), " "))
}

// prepare compiles a statement, which the caller must destroy.
func (e *engine) prepare(sql string) (api.PreparedStatement, error) {
	var statement api.PreparedStatement
	if api.Prepare(e.connection, sql, &statement) == api.StateError {
		defer api.DestroyPrepare(&statement)
		return api.PreparedStatement{}, e.describe(api.PrepareError(statement))
	}
	return statement, nil
}

// query streams a result whose columns are all VARCHAR. NULL arrives as empty text.
func (e *engine) query(ctx context.Context, sql string, row func(cells [][]byte) error) error {
	statement, err := e.prepare(sql)
	if err != nil {
		return err
	}
	defer api.DestroyPrepare(&statement)
	var result api.Result
	defer api.DestroyResult(&result)
	if api.ExecutePreparedStreaming(statement, &result) == api.StateError {
		return e.describe(api.ResultError(&result))
	}
	for ctx.Err() == nil {
		chunk := api.FetchChunk(result)
		if chunk.Ptr == nil {
			if message := api.ResultError(&result); message != "" {
				return e.describe(message)
			}
			return nil
		}
		err := eachRow(chunk, row)
		api.DestroyDataChunk(&chunk)
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func eachRow(chunk api.DataChunk, row func(cells [][]byte) error) error {
	size := api.DataChunkGetSize(chunk)
	columns := make([]vector.Strings, api.DataChunkGetColumnCount(chunk))
	for i := range columns {
		columns[i] = vector.StringsOf(api.DataChunkGetVector(chunk, api.IdxT(i)), size)
	}
	cells := make([][]byte, len(columns))
	for r := range size {
		for i := range columns {
			cells[i] = columns[i].At(r)
		}
		if err := row(cells); err != nil {
			return err
		}
	}
	return nil
}
