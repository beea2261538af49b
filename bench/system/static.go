package system

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	_ "github.com/duckdb/duckdb-go/v2" // the version that Freshet links

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// Static is a plain DuckDB in this process, over Parquet files that never change.
type Static struct {
	// Dir holds the files.
	Dir string
	db  *sql.DB
}

// StartStatic gives DuckDB a new folder under parent, and as many threads as a node has.
func StartStatic(parent string) (_ *Static, err error) {
	s := &Static{}
	if s.Dir, err = os.MkdirTemp(parent, "static"); err != nil {
		return nil, err
	}
	s.db, err = sql.Open("duckdb", fmt.Sprintf(
		"?autoinstall_known_extensions=false&autoload_known_extensions=false&threads=%d", runtime.GOMAXPROCS(0)))
	if err == nil {
		_, err = s.db.Exec("SET GLOBAL parquet_metadata_cache = true; SET temp_directory = " + sqltext.String(filepath.Join(s.Dir, "spill")))
	}
	return s, err
}

// Export writes a query's rows to a file with DuckDB's defaults, which then stands for a container of Database.
func (s *Static) Export(ctx context.Context, container, query string) (path string, err error) {
	path = filepath.Join(s.Dir, container+".parquet")
	return path, s.Exec(ctx, fmt.Sprintf("COPY (%s) TO %s; CREATE SCHEMA IF NOT EXISTS %s; CREATE VIEW %[3]s.%s AS FROM read_parquet(%[2]s)",
		query, sqltext.String(path), Database, container))
}

// Exec runs statements that give no rows.
func (s *Static) Exec(ctx context.Context, statements string) error {
	_, err := s.db.ExecContext(ctx, statements)
	return err
}

// Query spells values as Freshet's JSON does. A time is taken for a date.
func (s *Static) Query(ctx context.Context, query string) (answer Answer, err error) {
	rows, err := s.db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	values, targets := make([]any, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = spell(value)
		}
		answer = append(answer, row)
	}
	return answer, errors.Join(err, rows.Err())
}

func spell(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return value
	case time.Time:
		return value.Format(time.DateOnly)
	}
	return fmt.Sprint(value)
}

// Warm implements measure.Warmer.
func (s *Static) Warm() error { return WarmFiles(s.Dir) }

// Settle implements measure.System.
func (*Static) Settle(context.Context) error { return nil }

// CPU implements measure.System. It does nothing between its queries.
func (*Static) CPU() time.Duration { return 0 }

// Close removes the files.
func (s *Static) Close() {
	_, _ = s.db.Close(), os.RemoveAll(s.Dir) // the caller removes the parent too
}
