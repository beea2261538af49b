package tabular

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

const leastMemory = 256 << 20

// Dialect says how a CSV file is written. An empty Quote means that cells are never quoted. It is an alias,
// so that callers can name the same type without linking the engine.
type Dialect = struct {
	Delimiter, Quote, Escape string
	Columns                  int
}

// SniffCSV returns the dialects that the sniffer finds as it demands less and less of the file. No single
// setting is right for titles, ragged rows and decimal commas alike. A delimiter that is not empty is taken as given.
func (reader Reader) SniffCSV(ctx context.Context, path, delimiter string) ([]Dialect, error) {
	e, err := open(ctx, path, reader.memory())
	if err != nil {
		return nil, err
	}
	defer e.close()
	options := "all_varchar = true, comment = '', sample_size = 4096"
	if delimiter != "" {
		options += ", delim = " + sqltext.String(delimiter)
	}
	var dialects []Dialect
	for _, leniency := range []string{"strict_mode = true", "ignore_errors = true", "strict_mode = false, null_padding = true"} {
		sql := fmt.Sprintf(`SELECT Delimiter, nullif(Quote, '(empty)'), nullif(Escape, '(empty)'), len(Columns)::VARCHAR
			FROM sniff_csv(%s, %s, %s)`, e.file, options, leniency)
		err = e.query(ctx, sql, func(cells [][]byte) error {
			columns, err := strconv.Atoi(string(cells[3]))
			dialects = append(dialects, Dialect{string(cells[0]), string(cells[1]), string(cells[2]), columns})
			return err
		})
	}
	if len(dialects) > 0 {
		return dialects, nil
	}
	return nil, err
}

// ReadCSV gives every row but empty lines as text, the header and titles too, cut or padded to the dialect's
// columns. It is lenient: what it makes of a misplaced quote is not what the file says.
func (reader Reader) ReadCSV(ctx context.Context, path string, dialect Dialect, row func(cells [][]byte) error) error {
	return reader.readCSVFrom(ctx, path, dialect, leastMemory, row)
}

// readCSVFrom starts with little memory, since the engine keeps what it has read of a file until it reaches its limit.
// If the rows need more, it reads the file again up to where it was.
func (reader Reader) readCSVFrom(ctx context.Context, path string, dialect Dialect, memory int, row func(cells [][]byte) error) error {
	for delivered := 0; ; memory = min(4*memory, reader.memory()) {
		seen := 0
		err := readCSV(ctx, path, dialect, memory, func(cells [][]byte) error {
			if seen++; seen <= delivered {
				return nil
			}
			delivered++
			return row(cells)
		})
		if !errors.Is(err, errOutOfMemory) || memory >= reader.memory() {
			return err
		}
	}
}

func readCSV(ctx context.Context, path string, dialect Dialect, memory int, row func(cells [][]byte) error) error {
	e, err := open(ctx, path, memory)
	if err != nil {
		return err
	}
	defer e.close()
	columns := make([]string, dialect.Columns)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d: 'VARCHAR'", i)
	}
	return e.query(ctx, fmt.Sprintf(`FROM read_csv(%s, auto_detect = false, header = false, delim = %s, quote = %s, escape = %s,
		columns = {%s}, strict_mode = false, null_padding = true, parallel = false, hive_partitioning = false,
		max_line_size = 4000000, buffer_size = 16000000)`,
		e.file, sqltext.String(dialect.Delimiter), sqltext.String(dialect.Quote), sqltext.String(dialect.Escape), strings.Join(columns, ", ")), row)
}
