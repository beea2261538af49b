package values

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/catalog"
	"github.com/freshetdb/freshet/query/duckdb/compat"
	"github.com/freshetdb/freshet/query/encode"
)

// Fields describes a result's columns, in the text format.
func Fields(columns []query.Column) []pgproto3.FieldDescription {
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		t, modifier := catalog.TypeOf(column.Type)
		if compat.IsUnconstrained(column.Type) {
			modifier = catalog.NoModifier
		}
		name := bytes.ReplaceAll([]byte(column.Name), []byte{0}, []byte(`\0`))
		fields[i] = pgproto3.FieldDescription{Name: name, DataTypeOID: t.OID, DataTypeSize: t.Size, TypeModifier: modifier}
	}
	return fields
}

// appender appends a row's value, which is not NULL.
type appender = func(dst []byte, row int) []byte

type cell struct {
	isNull func(row int) bool
	append appender
}

// Encoder writes the rows of one batch as DataRow messages.
type Encoder []cell

// NewEncoder returns an Encoder that is valid as long as batch. It shows instants in zone.
func NewEncoder(batch arrow.RecordBatch, fields []pgproto3.FieldDescription, formats []int16, zone *time.Location) (Encoder, error) {
	e := make(Encoder, len(fields))
	for i, field := range fields {
		column := batch.Column(i)
		text, err := encode.Text(batch.Schema().Field(i), column)
		if err != nil {
			return nil, err
		}
		if field.DataTypeOID == pgtype.NumericOID && field.TypeModifier == catalog.NoModifier {
			text = withoutPadding(text)
		}
		e[i] = cell{isNull: encode.NullTest(column), append: textFormat(field.DataTypeOID, column, text, zone)}
		if formats[i] == pgproto3.BinaryFormat {
			e[i].append = binaryFormat(field.DataTypeOID, column, text)
		}
	}
	return e, nil
}

// AppendRow appends one message.
func (e Encoder) AppendRow(dst []byte, row int) []byte {
	start := len(dst) + 1
	dst = binary.BigEndian.AppendUint16(append(dst, 'D', 0, 0, 0, 0), uint16(len(e)))
	for _, c := range e {
		if dst = append(dst, 0xff, 0xff, 0xff, 0xff); !c.isNull(row) {
			value := len(dst)
			dst = c.append(dst, row)
			binary.BigEndian.PutUint32(dst[value-4:], uint32(len(dst)-value))
		}
	}
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}

// withoutPadding drops the zeros with which a fixed scale fills a numeric that has none.
func withoutPadding(text appender) appender {
	return func(dst []byte, row int) []byte {
		start := len(dst)
		if dst = text(dst, row); bytes.IndexByte(dst[start:], '.') < 0 {
			return dst
		}
		return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	}
}

// textFormat falls back on text, which is the value as in CSV.
func textFormat(oid uint32, column arrow.Array, text appender, zone *time.Location) appender {
	switch column := column.(type) {
	case *array.Boolean:
		return func(dst []byte, row int) []byte { return append(dst, "ft"[bit(column.Value(row))]) }
	case *array.Binary:
		return func(dst []byte, row int) []byte { return hex.AppendEncode(append(dst, `\x`...), column.Value(row)) }
	case *array.Date32:
		return func(dst []byte, row int) []byte { return appendDate(dst, column.Value(row)) }
	case *array.MonthDayNanoInterval:
		return func(dst []byte, row int) []byte { return appendInterval(dst, column.Value(row)) }
	case *array.Timestamp:
		if oid == pgtype.TextOID {
			return text
		}
		if oid == pgtype.TimestampOID {
			zone = nil
		}
		micros := microsOf(column)
		return func(dst []byte, row int) []byte { return appendTimestamp(dst, micros(row), zone) }
	}
	return text
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// binaryFormat falls back on text, which is also the binary format of text and json.
func binaryFormat(oid uint32, column arrow.Array, text appender) appender {
	switch oid {
	case pgtype.TextOID, pgtype.JSONOID:
		return text
	case pgtype.NumericOID:
		var digits []byte
		return func(dst []byte, row int) []byte {
			digits = text(digits[:0], row)
			return appendNumeric(dst, digits)
		}
	}
	order := binary.BigEndian
	switch column := column.(type) {
	case *array.Boolean:
		return func(dst []byte, row int) []byte { return append(dst, bit(column.Value(row))) }
	case *array.Int8:
		return integers(order.AppendUint16, column.Int8Values())
	case *array.Uint8:
		return integers(order.AppendUint16, column.Uint8Values())
	case *array.Int16:
		return integers(order.AppendUint16, column.Int16Values())
	case *array.Uint16:
		return integers(order.AppendUint32, column.Uint16Values())
	case *array.Int32:
		return integers(order.AppendUint32, column.Int32Values())
	case *array.Uint32:
		return integers(order.AppendUint64, column.Uint32Values())
	case *array.Int64:
		return integers(order.AppendUint64, column.Int64Values())
	case *array.Time64:
		return integers(order.AppendUint64, column.Time64Values())
	case *array.Float32:
		return func(dst []byte, row int) []byte { return order.AppendUint32(dst, math.Float32bits(column.Value(row))) }
	case *array.Float64:
		return func(dst []byte, row int) []byte { return order.AppendUint64(dst, math.Float64bits(column.Value(row))) }
	case *array.Binary:
		return func(dst []byte, row int) []byte { return append(dst, column.Value(row)...) }
	case *array.Date32:
		return func(dst []byte, row int) []byte {
			return order.AppendUint32(dst, uint32(since2000(column.Value(row), math.MaxInt32, epochDays)))
		}
	case *array.Timestamp:
		micros := microsOf(column)
		return func(dst []byte, row int) []byte {
			return order.AppendUint64(dst, uint64(since2000(micros(row), math.MaxInt64, epochMicros)))
		}
	case *array.MonthDayNanoInterval:
		return func(dst []byte, row int) []byte {
			v := column.Value(row)
			return order.AppendUint32(order.AppendUint32(order.AppendUint64(dst, uint64(v.Nanoseconds/1000)), uint32(v.Days)), uint32(v.Months))
		}
	case *array.String:
		return func(dst []byte, row int) []byte {
			id, _ := uuid.Parse(column.Value(row)) // the engine has printed it
			return append(dst, id[:]...)
		}
	}
	return text
}

func integers[Wire uint16 | uint32 | uint64, T int8 | uint8 | int16 | uint16 | int32 | uint32 | ~int64](put func([]byte, Wire) []byte, values []T) appender {
	return func(dst []byte, row int) []byte { return put(dst, Wire(values[row])) }
}

// appendNumeric turns decimal digits into groups of four, on either side of the point.
func appendNumeric(dst, text []byte) []byte {
	const negative = 0x4000
	text, isNegative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	weight := (len(whole)+3)/4 - 1
	digit := func(i int) uint16 { // counted from the point
		switch {
		case i < 0 && -i <= len(whole):
			return uint16(whole[len(whole)+i] - '0')
		case i >= 0 && i < len(fraction):
			return uint16(fraction[i] - '0')
		}
		return 0
	}
	header := len(dst)
	dst = append(dst, make([]byte, 8)...)
	end := len(dst) // of the last group that is not zero
	for i := -4 * (weight + 1); i < len(fraction); i += 4 {
		group := digit(i)*1000 + digit(i+1)*100 + digit(i+2)*10 + digit(i+3)
		if group == 0 && len(dst) == header+8 {
			weight--
		} else if dst = binary.BigEndian.AppendUint16(dst, group); group != 0 {
			end = len(dst)
		}
	}
	count := (end - header - 8) / 2
	if count == 0 {
		weight = 0
	}
	for i, field := range []int{count, weight, negative * int(bit(isNegative)), len(fraction)} {
		binary.BigEndian.PutUint16(dst[header+2*i:], uint16(field))
	}
	return dst[:end]
}
