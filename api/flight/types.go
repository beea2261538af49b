package flight

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

const zonedTimestamp = "TIMESTAMP WITH TIME ZONE"

// leafTypes pairs SQL's types with Arrow's.
var leafTypes = map[string]arrow.DataType{
	"BOOLEAN": arrow.FixedWidthTypes.Boolean, "TINYINT": arrow.PrimitiveTypes.Int8, "SMALLINT": arrow.PrimitiveTypes.Int16,
	"INTEGER": arrow.PrimitiveTypes.Int32, "BIGINT": arrow.PrimitiveTypes.Int64, "UTINYINT": arrow.PrimitiveTypes.Uint8,
	"USMALLINT": arrow.PrimitiveTypes.Uint16, "UINTEGER": arrow.PrimitiveTypes.Uint32, "UBIGINT": arrow.PrimitiveTypes.Uint64,
	"FLOAT": arrow.PrimitiveTypes.Float32, "DOUBLE": arrow.PrimitiveTypes.Float64, "VARCHAR": arrow.BinaryTypes.String,
	"BLOB": arrow.BinaryTypes.Binary, "DATE": arrow.FixedWidthTypes.Date32, "TIME": arrow.FixedWidthTypes.Time64us,
	"TIMESTAMP": &arrow.TimestampType{Unit: arrow.Microsecond}, zonedTimestamp: arrow.FixedWidthTypes.Timestamp_us,
	"INTERVAL": arrow.FixedWidthTypes.MonthDayNanoInterval,
}

// arrowType is the type that a client is asked to give a parameter. Text suits the rest, decimals of any scale too.
func arrowType(sqlType string) arrow.DataType {
	if element, isList := strings.CutSuffix(sqlType, "[]"); isList {
		return arrow.ListOf(arrowType(element))
	}
	if leaf := leafTypes[sqlType]; leaf != nil {
		return leaf
	}
	return arrow.BinaryTypes.String
}

// sqlType is empty where the JSON value says enough.
func sqlType(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return zonedTimestamp
		}
		if t.Unit == arrow.Nanosecond {
			return "TIMESTAMP_NS"
		}
		return "TIMESTAMP"
	case arrow.DecimalType:
		return "DECIMAL"
	case *arrow.DictionaryType:
		return sqlType(t.ValueType)
	case arrow.ListLikeType:
		if element := sqlType(t.Elem()); element != "" {
			return element + "[]"
		}
	case *arrow.Date64Type:
		return "DATE"
	case *arrow.Time32Type:
		return "TIME"
	case *arrow.DurationType:
		return "INTERVAL"
	case *arrow.LargeBinaryType, *arrow.BinaryViewType, *arrow.FixedSizeBinaryType:
		return "BLOB"
	}
	for name, leaf := range leafTypes {
		if leaf.ID() == t.ID() {
			return name
		}
	}
	return ""
}
