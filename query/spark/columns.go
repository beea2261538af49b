package spark

import (
	"fmt"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

var leafNames = map[arrow.Type]string{
	arrow.NULL: "NULL", arrow.BOOL: "BOOLEAN", arrow.INT8: "TINYINT", arrow.INT16: "SMALLINT", arrow.INT32: "INTEGER",
	arrow.INT64: "BIGINT", arrow.FLOAT32: "FLOAT", arrow.FLOAT64: "DOUBLE", arrow.STRING: "VARCHAR", arrow.BINARY: "BLOB",
	arrow.DATE32: "DATE", arrow.TIME64: "TIME_NS",
}

// describe gives a result the types and the names of types that the embedded engine would.
func describe(from *arrow.Schema) ([]query.Column, *arrow.Schema, error) {
	fields, types, err := adaptFields(from.Fields())
	if err != nil {
		return nil, nil, err
	}
	columns := make([]query.Column, len(fields))
	for i, field := range fields {
		columns[i] = query.Column{Name: field.Name, Type: types[i]}
	}
	return columns, arrow.NewSchema(fields, nil), nil
}

func adaptFields(from []arrow.Field) (fields []arrow.Field, types []string, err error) {
	fields, types = make([]arrow.Field, len(from)), make([]string, len(from))
	for i, field := range from {
		fields[i] = arrow.Field{Name: field.Name, Nullable: true}
		if fields[i].Type, types[i], err = adapt(field.Type); err != nil {
			return nil, nil, err
		}
	}
	return fields, types, nil
}

func adapt(from arrow.DataType) (to arrow.DataType, name string, err error) {
	switch from := from.(type) {
	case *arrow.Decimal128Type:
		return from, fmt.Sprintf("DECIMAL(%d,%d)", from.Precision, from.Scale), nil
	case *arrow.TimestampType:
		if from.TimeZone == "" {
			return from, "TIMESTAMP", nil
		}
		return from, "TIMESTAMP WITH TIME ZONE", nil
	case *arrow.DurationType, *arrow.MonthIntervalType, *arrow.MonthDayNanoIntervalType:
		return arrow.FixedWidthTypes.MonthDayNanoInterval, "INTERVAL", nil
	case *arrow.ListType:
		element, name, err := adapt(from.Elem())
		if err != nil {
			return nil, "", err
		}
		return arrow.ListOf(element), name + "[]", nil
	case *arrow.MapType:
		entry, types, err := adaptFields([]arrow.Field{from.KeyField(), from.ItemField()})
		if err != nil {
			return nil, "", err
		}
		return arrow.MapOf(entry[0].Type, entry[1].Type), "MAP(" + strings.Join(types, ", ") + ")", nil
	case *arrow.StructType:
		fields, members, err := adaptFields(from.Fields())
		for i, field := range fields {
			members[i] = sqltext.ShortName(field.Name) + " " + members[i]
		}
		return arrow.StructOf(fields...), "STRUCT(" + strings.Join(members, ", ") + ")", err
	}
	if name = leafNames[from.ID()]; name == "" {
		return nil, "", fault.New(fault.Invalid, "a result cannot hold Spark's %s values: cast them to text", from)
	}
	return from, name, nil
}

// convert returns a batch with the schema that describe gave. It shares all buffers but those of intervals.
func convert(batch arrow.RecordBatch, schema *arrow.Schema) arrow.RecordBatch {
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		data := retype(column.Data(), schema.Field(i).Type)
		columns[i] = array.MakeFromData(data)
		data.Release()
		defer columns[i].Release()
	}
	return array.NewRecordBatch(schema, columns, batch.NumRows())
}

func retype(from arrow.ArrayData, to arrow.DataType) arrow.ArrayData {
	if id := from.DataType().ID(); id == arrow.DURATION || id == arrow.INTERVAL_MONTHS {
		return intervals(from)
	}
	var children []arrow.ArrayData
	if nested, ok := to.(arrow.NestedType); ok {
		for i, field := range nested.Fields() {
			children = append(children, retype(from.Children()[i], field.Type))
			defer children[i].Release()
		}
	}
	return array.NewData(to, from.Len(), from.Buffers(), children, from.NullN(), from.Offset())
}

func intervals(from arrow.ArrayData) arrow.ArrayData {
	values := array.MakeFromData(from)
	defer values.Release()
	builder := array.NewMonthDayNanoIntervalBuilder(memory.DefaultAllocator)
	defer builder.Release()
	for row := range values.Len() {
		if values.IsNull(row) {
			builder.AppendNull()
			continue
		}
		switch values := values.(type) {
		case *array.MonthInterval:
			builder.Append(arrow.MonthDayNanoInterval{Months: int32(values.Value(row))})
		case *array.Duration:
			const day = int64(24 * time.Hour / time.Microsecond)
			micros := int64(values.Value(row))
			builder.Append(arrow.MonthDayNanoInterval{Days: int32(micros / day), Nanoseconds: micros % day * 1000}) //nolint:gosec // under 2^27 days
		}
	}
	built := builder.NewArray()
	defer built.Release()
	built.Data().Retain()
	return built.Data()
}
