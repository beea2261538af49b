package duckdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/query/duckdb/compat"
	"github.com/freshetdb/freshet/query/duckdb/filescan"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// instance is one in-memory DuckDB database. It lives while the engine or a session holds it.
type instance struct {
	database api.Database
	spillDir string
	masks    *masks
	shapes   filescan.Shapes
	holders  atomic.Int64
	catalogs atomic.Int64
	invalid  atomic.Bool
}

func openInstance(options Options) (*instance, error) {
	spillDir, err := os.MkdirTemp(options.SpillDir, "")
	if err != nil {
		return nil, err
	}
	in := &instance{spillDir: spillDir, masks: &masks{}}
	in.holders.Store(1)
	if err = in.start(options); err == nil {
		err = in.confine(options)
	}
	if err != nil {
		in.release()
		return nil, err
	}
	return in, nil
}

func (in *instance) start(options Options) error {
	var config api.Config
	if api.CreateConfig(&config) == api.StateError {
		return errors.New("create a configuration")
	}
	defer api.DestroyConfig(&config)
	for name, value := range map[string]string{
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		"allow_community_extensions":   "false",
		"allow_persistent_secrets":     "false",
		"enable_external_file_cache":   "false", // files are local, and the operating system caches them
		"memory_limit":                 strconv.FormatInt(options.MemoryLimit, 10) + "B",
		"threads":                      strconv.Itoa(options.Threads),
		"temp_directory":               in.spillDir,
	} {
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

func (in *instance) confine(options Options) error {
	c, err := in.connect()
	if err != nil {
		return err
	}
	defer c.close()
	if err := in.masks.register(c.handle); err != nil {
		return err
	}
	var dirs []string
	for _, dir := range options.ReadableDirs {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		dirs = append(dirs, sqltext.String(absolute), sqltext.Path(absolute)) // DuckDB checks the pattern, then the file
	}
	return c.exec(context.Background(), compat.Definitions()+`
		SET GLOBAL TimeZone = 'UTC';
		SET GLOBAL Calendar = 'gregorian';
		SET max_temp_directory_size = '`+strconv.FormatInt(options.SpillLimit, 10)+`B';
		SET allowed_directories = [`+strings.Join(dirs, ", ")+`];
		SET allowed_configs = ['errors_as_json', 'operator_memory_limit', 'TimeZone'];
		SET enable_external_access = false;
		SET lock_configuration = true`)
}

func (in *instance) newSession(memory int64) (*session, error) {
	c, err := in.connect()
	if err != nil {
		return nil, err
	}
	in.holders.Add(1)
	number := in.catalogs.Add(1)
	s := &session{
		connection: c,
		number:     number,
		catalog:    sqltext.Name(guard.CatalogPrefix + strconv.FormatInt(number, 10)),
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

func (in *instance) release() {
	if in.holders.Add(-1) == 0 {
		api.Close(&in.database)
		_ = os.RemoveAll(in.spillDir) // the cache folder is wiped at the next start anyway
	}
}
