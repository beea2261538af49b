package duckdb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	api "github.com/duckdb/duckdb-go-bindings"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/freshetdb/freshet/query/duckdb/compat"
	"github.com/freshetdb/freshet/query/duckdb/filescan"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/mask"
	"github.com/freshetdb/freshet/query/duckdb/native"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// instance is one in-memory DuckDB database. It lives while the engine or a session holds it.
type instance struct {
	database   api.Database
	dir        string // holds the next two; empty for an instance that has no folder of its own
	spillDir   string
	copyDir    string
	copies     *native.Cache
	scanInputs *mask.Table
	shapes     filescan.Shapes
	trees      *lru.Cache[string, string] // by the text of their statement
	holders    atomic.Int64
	catalogs   atomic.Int64
	invalid    atomic.Bool
}

// openInstance starts the instance that runs queries.
func openInstance(options Options) (in *instance, err error) {
	dir, err := os.MkdirTemp(options.SpillDir, "")
	if err != nil {
		return nil, err
	}
	spillDir, copyDir := filepath.Join(dir, "spills"), filepath.Join(dir, "copies")
	if err = errors.Join(os.Mkdir(spillDir, 0o700), os.Mkdir(copyDir, 0o700)); err == nil {
		// DuckDB's threads take their priority from the one that starts them.
		yielding(func() {
			in, err = startInstance(options, copyDir, map[string]string{
				"memory_limit":   strconv.FormatInt(options.MemoryLimit-options.copierMemory(), 10) + "B",
				"threads":        strconv.Itoa(options.Threads),
				"temp_directory": spillDir,
			})
		})
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	in.dir, in.spillDir, in.copyDir = dir, spillDir, copyDir
	maker := copier{in, options}
	in.copies = native.New(native.Config{Make: maker.make, MaxBytes: maker.maxBytes(), Logger: options.Logger})
	return in, nil
}

func startInstance(options Options, copyDir string, settings map[string]string) (*instance, error) {
	in := &instance{}
	in.trees, _ = lru.New[string, string](keptTrees) // fails only on a size below 1
	in.holders.Store(1)
	err := in.start(settings)
	if err == nil {
		err = in.confine(append(slices.Clip(options.ReadableDirs), copyDir), options.SpillLimit)
	}
	if err != nil {
		in.release()
		return nil, err
	}
	return in, nil
}

func (in *instance) start(settings map[string]string) error {
	var config api.Config
	if api.CreateConfig(&config) == api.StateError {
		return errors.New("create a configuration")
	}
	defer api.DestroyConfig(&config)
	maps.Copy(settings, map[string]string{
		"async_threads":                "0", // with them, 2.0.0 can deadlock when it abandons a half-written Parquet file
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		"allow_community_extensions":   "false",
		"allow_persistent_secrets":     "false",
		"enable_external_file_cache":   "false", // files are local, and the operating system caches them
	})
	for name, value := range settings {
		if api.SetConfig(config, name, value) == api.StateError {
			return fmt.Errorf("set %s to %q", name, value)
		}
	}
	var message string
	if api.OpenExt("", &in.database, config, &message) == api.StateError {
		return errors.New(message)
	}
	return nil
}

func (in *instance) confine(readable []string, spillLimit int64) error {
	c, err := in.connect()
	if err != nil {
		return err
	}
	defer c.close()
	if in.scanInputs, err = registerFunctions(c.handle); err != nil {
		return err
	}
	var dirs []string
	for _, dir := range readable {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		dirs = append(dirs, sqltext.String(absolute), sqltext.Path(absolute)) // DuckDB checks the pattern, then the file
	}
	return c.exec(context.Background(), compat.Definitions()+`
		SET GLOBAL TimeZone = 'UTC';
		SET GLOBAL Calendar = 'gregorian';
		SET max_temp_directory_size = '`+strconv.FormatInt(spillLimit, 10)+`B';
		SET allowed_directories = [`+strings.Join(dirs, ", ")+`];
		SET allowed_configs = ['disabled_compression_methods', 'errors_as_json', 'operator_memory_limit', 'TimeZone'];
		SET enable_external_access = false;
		SET lock_configuration = true`)
}

func (in *instance) newSession(memory int64) (*session, error) {
	c, err := in.connect()
	if err != nil {
		return nil, err
	}
	in.holders.Add(1)
	s := &session{
		connection: c,
		inputs:     &inputs{table: in.scanInputs},
		recent:     newRecentStatements(),
		yielder:    startYielder(),
		catalog:    sqltext.Name(guard.CatalogPrefix + strconv.FormatInt(in.catalogs.Add(1), 10)),
		views:      map[guard.View]string{},
	}
	err = c.exec(context.Background(), fmt.Sprintf(
		"SET errors_as_json = true; SET operator_memory_limit = '%dB'; ATTACH ':memory:' AS %s; USE %[2]s", memory, s.catalog))
	if err == nil {
		s.parser, err = c.prepare(context.Background(), "SELECT json_serialize_sql($1::VARCHAR, skip_null := true, skip_empty := true)::VARCHAR")
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// exec runs statements of our own on a connection of their own.
func (in *instance) exec(sql string) error {
	c, err := in.connect()
	if err != nil {
		return err
	}
	defer c.close()
	return c.exec(context.Background(), sql)
}

func (in *instance) release() {
	if in.holders.Add(-1) == 0 {
		api.Close(&in.database)
		_ = os.RemoveAll(in.dir) // the cache folder is wiped at the next start anyway
	}
}
