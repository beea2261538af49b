package shred

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred/column"
)

const (
	magic     = "PAR1"
	layoutKey = "freshet.layout"
	// Readers parse this, and distrust the statistics of a writer whose name has no version.
	createdBy = "freshet version 1.0.0 (build shred)"

	listName    = "list"
	elementName = "element"
)

func (w *Writer) writeFooter() error {
	layout, err := w.layout.MarshalJSON()
	if err != nil {
		return err
	}
	stored := w.layout.Stored()
	elements := []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(stored)))}}
	for _, f := range stored {
		elements = appendElements(elements, f.Name, f)
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		Version:          1,
		Schema:           elements,
		NumRows:          w.rows,
		RowGroups:        w.groups,
		KeyValueMetadata: []format.KeyValue{{Key: layoutKey, Value: string(layout)}},
		CreatedBy:        createdBy,
		ColumnOrders:     slices.Repeat([]format.ColumnOrder{{Value: &format.TypeDefinedOrder{}}}, len(w.tree.leaves)),
	})
	if err != nil {
		return err
	}
	_, err = w.out.Write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	return err
}

// appendElements adds a field to Parquet's flattened schema.
func appendElements(elements []format.SchemaElement, name string, f *schema.Field) []format.SchemaElement {
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(format.Optional)}
	annotate(&e, f.Type)
	switch f.Type.Kind {
	case schema.Struct:
		e.NumChildren = thrift.New(int32(len(f.Fields)))
		elements = append(elements, e)
		for _, field := range f.Fields {
			elements = appendElements(elements, field.Name, field)
		}
		return elements
	case schema.List:
		e.NumChildren = thrift.New[int32](1)
		repeated := format.SchemaElement{Name: listName, RepetitionType: thrift.New(format.Repeated), NumChildren: e.NumChildren}
		return appendElements(append(elements, e, repeated), elementName, f.Element)
	default:
		physical := physicalType(f.Type)
		if e.Type = thrift.New(physical.Parquet()); physical == column.Int128 {
			e.TypeLength = thrift.New[int32](16)
		}
		return append(elements, e)
	}
}

// annotate gives an element its logical type, in both of Parquet's notations.
func annotate(e *format.SchemaElement, t schema.Type) {
	var converted deprecated.ConvertedType
	switch {
	case t.Kind.IsText(): // JSON too: Delta has no such type, and readers differ on Parquet's
		converted, e.LogicalType.Value = deprecated.UTF8, &format.StringType{}
	case t.Kind == schema.List:
		converted, e.LogicalType.Value = deprecated.List, &format.ListType{}
	case t.Kind == schema.Date:
		converted, e.LogicalType.Value = deprecated.Date, &format.DateType{}
	case t.Kind == schema.Timestamp:
		converted = deprecated.TimestampMicros
		e.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case t.Kind == schema.Decimal:
		converted, e.LogicalType.Value = deprecated.Decimal, &format.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		e.Precision, e.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
	default:
		return
	}
	e.ConvertedType = thrift.New(converted)
}

func physicalType(leaf schema.Type) column.Type {
	const int32Digits, int64Digits = 9, 18
	switch isDecimal := leaf.Kind == schema.Decimal; {
	case leaf.Kind.IsText():
		return column.Text
	case leaf.Kind == schema.Boolean:
		return column.Boolean
	case leaf.Kind == schema.Double:
		return column.Double
	case leaf.Kind == schema.Date, isDecimal && leaf.Precision <= int32Digits:
		return column.Int32
	case isDecimal && leaf.Precision > int64Digits:
		return column.Int128
	}
	return column.Int64
}
