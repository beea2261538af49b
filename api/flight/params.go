package flight

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/jsontext"
	"github.com/freshetdb/freshet/query/duckdb/compat"
)

// bind returns a prepared statement with the one row of parameters that the client sends, if it sends any.
func bind(handle []byte, rows flight.MessageReader) (statement, error) {
	s, err := decodeStatement(handle)
	if err != nil {
		return s, err
	}
	for bound := false; rows.Next(); {
		batch := rows.RecordBatch()
		if batch.NumRows() == 0 || batch.NumCols() == 0 {
			continue
		}
		if bound || batch.NumRows() > 1 {
			return s, fault.New(fault.Invalid, "a statement takes one row of parameters: run it once for each, or pass a list")
		}
		if err := s.setParams(batch); err != nil {
			return s, err
		}
		bound = true
	}
	if err := rows.Err(); err != nil {
		return s, fault.New(fault.Invalid, "the parameters are not valid Arrow data: %v", err)
	}
	return s, nil
}

func (s *statement) setParams(row arrow.RecordBatch) error {
	fields, sql := row.Schema().Fields(), strings.ToLower(s.SQL)
	// Clients name the fields in any case, so the names count only if the statement has them all.
	named := !slices.ContainsFunc(fields, func(field arrow.Field) bool {
		first, _ := utf8.DecodeRuneInString(field.Name)
		return first != '_' && !unicode.IsLetter(first) || !strings.Contains(sql, "$"+strings.ToLower(field.Name))
	})
	w := paramWriter{text: []byte{'{'}}
	s.ParamTypes = make([]string, len(fields))
	for i, column := range row.Columns() {
		name, index := strconv.Itoa(i+1), 0
		if named {
			name = fields[i].Name
		}
		if union, ok := column.(*array.DenseUnion); ok {
			column, index = union.Field(union.ChildID(0)), int(union.ValueOffset(0))
		}
		w.member(i, name)
		w.value(column, index)
		s.ParamTypes[i] = sqlType(column.DataType())
	}
	s.Params = append(w.text, '}')
	return w.err
}

// paramWriter spells Arrow values as JSON, with strings for what JSON has no exact value for.
type paramWriter struct {
	text []byte
	err  error
}

func (w *paramWriter) separate(position int) {
	if position > 0 {
		w.text = append(w.text, ',')
	}
}

func (w *paramWriter) member(position int, name string) {
	w.separate(position)
	w.quote(name)
	w.text = append(w.text, ':')
}

func (w *paramWriter) quote(text string) {
	if !utf8.ValidString(text) {
		w.err = fault.New(fault.Invalid, "a string parameter is not UTF-8: send bytes as binary")
	}
	w.text = jsontext.AppendString(w.text, text)
}

func (w *paramWriter) value(values arrow.Array, i int) {
	switch {
	case values.DataType().ID() == arrow.NULL || values.IsNull(i):
		w.text = append(w.text, "null"...)
	case arrow.IsInteger(values.DataType().ID()) || values.DataType().ID() == arrow.BOOL:
		w.text = append(w.text, values.ValueStr(i)...)
	case arrow.IsFloating(values.DataType().ID()):
		if text := values.ValueStr(i); json.Valid([]byte(text)) {
			w.text = append(w.text, text...)
		} else {
			w.quote(text) // NaN or an infinity
		}
	default:
		w.composite(values, i)
	}
	if len(w.text) > maxParamBytes {
		w.err = errParamsTooLarge()
	}
}

func (w *paramWriter) composite(values arrow.Array, i int) {
	switch values := values.(type) {
	case *array.Dictionary:
		w.value(values.Dictionary(), values.GetValueIndex(i))
	case array.ListLike:
		w.text = append(w.text, '[')
		start, end := values.ValueOffsets(i)
		for j := start; j < end && w.err == nil; j++ {
			w.separate(int(j - start))
			w.value(values.ListValues(), int(j))
		}
		w.text = append(w.text, ']')
	case *array.Struct:
		w.text = append(w.text, '{')
		for j, field := range values.DataType().(*arrow.StructType).Fields() {
			w.member(j, field.Name)
			w.value(values.Field(j), i)
		}
		w.text = append(w.text, '}')
	default:
		text, ok := leafText(values, i)
		if !ok {
			w.err = fault.New(fault.Invalid, "a parameter cannot have the Arrow type %s: send it as a string and cast it", values.DataType())
		}
		w.quote(text)
	}
}

// leafText is the text that SQL casts to the value.
func leafText(values arrow.Array, i int) (string, bool) {
	const maxScale = 76
	switch values := values.(type) {
	case interface{ Value(int) string }:
		return values.Value(i), true
	case interface{ Value(int) []byte }:
		return compat.BlobText(values.Value(i)), true
	case *array.Timestamp:
		t, layout := values.DataType().(*arrow.TimestampType), "2006-01-02 15:04:05.999999999"
		if t.TimeZone != "" {
			layout += "Z07"
		}
		return values.Value(i).ToTime(t.Unit).Format(layout), true
	case *array.Date32, *array.Date64, *array.Time32, *array.Time64:
		return values.ValueStr(i), true
	case *array.Duration:
		units := [...]string{arrow.Second: "seconds", arrow.Millisecond: "milliseconds", arrow.Microsecond: "microseconds"}
		if unit := values.DataType().(*arrow.DurationType).Unit; unit != arrow.Nanosecond {
			return fmt.Sprint(values.Value(i), " ", units[unit]), true
		}
		return fmt.Sprint(values.Value(i)/1000, " microseconds"), true
	case *array.MonthDayNanoInterval:
		value := values.Value(i)
		return fmt.Sprintf("%d months %d days %d microseconds", value.Months, value.Days, value.Nanoseconds/1000), true
	case *array.Decimal128:
		if scale := values.DataType().(*arrow.Decimal128Type).Scale; scale >= 0 && scale <= maxScale {
			return values.Value(i).ToString(scale), true
		}
	}
	return "", false
}
