package tabular

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/internal/fault"
)

// ReadParquet gives each row as a JSON object. Numbers keep every digit, times are ISO 8601, binary values
// are base64, and NaN and the infinities are strings.
func (reader Reader) ReadParquet(ctx context.Context, path string, row func(object []byte) error) error {
	e, err := open(ctx, path, reader.memory())
	if err != nil {
		return err
	}
	defer e.close()
	var r renderer
	if r.elements, err = e.schemaElements(ctx); err != nil {
		return err
	}
	source := "read_parquet(" + e.file + ", hive_partitioning = false, int96_as = 'struct')"
	statement, err := e.prepare("FROM " + source)
	if err != nil {
		return err
	}
	defer api.DestroyPrepare(&statement)
	object := r.object(api.PreparedStatementColumnCount(statement), func(i api.IdxT) (string, string, api.LogicalType) {
		return api.PreparedStatementColumnName(statement, i), fmt.Sprintf("c%d", i), api.PreparedStatementColumnLogicalType(statement, i)
	})
	aliases := make([]string, api.PreparedStatementColumnCount(statement))
	for i := range aliases {
		aliases[i] = fmt.Sprintf("c%d", i)
	}
	return e.query(ctx, fmt.Sprintf("SELECT %s FROM %s AS file(%s)", object, source, strings.Join(aliases, ", ")),
		func(cells [][]byte) error { return row(cells[0]) })
}

// element is a node of the file's own schema.
type element struct {
	name, physicalType string
}

// schemaElements lists the schema depth first, without its root.
func (e *engine) schemaElements(ctx context.Context) ([]element, error) {
	var elements []element
	err := e.query(ctx, "SELECT name, type, precision::VARCHAR FROM parquet_schema("+e.file+") OFFSET 1", func(cells [][]byte) error {
		if digits, _ := strconv.Atoi(string(cells[2])); digits > 38 {
			return fault.New(fault.Invalid, "column %q is a decimal of %d digits, and only 38 can be read exactly; write it as a string", cells[0], digits)
		}
		elements = append(elements, element{string(cells[0]), string(cells[1])})
		return nil
	})
	return elements, err
}
