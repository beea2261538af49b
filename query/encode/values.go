package encode

import (
	"bytes"
	"encoding/json"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/freshetdb/freshet/internal/jsontext"
	"github.com/freshetdb/freshet/query"
)

// appender appends one row of an array. Choosing one for each column keeps type switches out of the loop over rows.
type appender = func(dst []byte, row int) []byte

// NullTest returns the test for NULL, which not every kind of array keeps in a bitmap.
func NullTest(values arrow.Array) func(row int) bool {
	switch values := values.(type) {
	case *array.Null:
		return func(int) bool { return true }
	case *array.SparseUnion:
		return func(row int) bool { return values.Field(values.ChildID(row)).IsNull(row) }
	}
	return values.IsNull
}

func isNumeric(values arrow.Array) bool {
	id := values.DataType().ID()
	return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)
}

func isNested(values arrow.Array) bool {
	_, nested := values.DataType().(arrow.NestedType)
	return nested
}

// Text returns what appends a value that is not NULL with no quotes around it.
func Text(field arrow.Field, values arrow.Array) (func(dst []byte, row int) []byte, error) {
	if isNested(values) {
		return jsonValue(field, values)
	}
	return scalarText(values)
}

func jsonValue(field arrow.Field, values arrow.Array) (appender, error) {
	present, err := presentJSON(field, values)
	if err != nil || values.NullN() == 0 && values.DataType().ID() != arrow.SPARSE_UNION {
		return present, err
	}
	isNull := NullTest(values)
	return func(dst []byte, row int) []byte {
		if isNull(row) {
			return append(dst, "null"...)
		}
		return present(dst, row)
	}, nil
}

func presentJSON(field arrow.Field, values arrow.Array) (appender, error) {
	switch values := values.(type) {
	case *array.String:
		if query.IsJSON(field) {
			return func(dst []byte, row int) []byte { return appendEmbedded(dst, values.Value(row)) }, nil
		}
		return func(dst []byte, row int) []byte { return jsontext.AppendString(dst, values.Value(row)) }, nil
	case *array.Map:
		return mapJSON(values)
	case array.ListLike:
		return listJSON(values)
	case *array.Struct:
		return structJSON(values)
	case *array.SparseUnion:
		return unionJSON(values)
	}
	text, err := scalarText(values)
	if err != nil {
		return nil, err
	}
	switch values := values.(type) {
	case *array.Float64:
		return finiteOr(text, values.Value), nil
	case *array.Float32:
		return finiteOr(text, values.Value), nil
	case *array.Boolean:
		return text, nil
	}
	if isNumeric(values) {
		return text, nil
	}
	return quoted(text), nil
}

func quoted(text appender) appender {
	var scratch []byte
	return func(dst []byte, row int) []byte {
		scratch = text(scratch[:0], row)
		return jsontext.AppendString(dst, scratch)
	}
}

// finiteOr quotes NaN and the infinities, which JSON has no numbers for.
func finiteOr[F float32 | float64](text appender, value func(int) F) appender {
	asString := quoted(text)
	return func(dst []byte, row int) []byte {
		if f := float64(value(row)); math.IsNaN(f) || math.IsInf(f, 0) {
			return asString(dst, row)
		}
		return text(dst, row)
	}
}

// appendEmbedded falls back on a string for what only the engine takes to be JSON, such as NaN or a trailing comma.
func appendEmbedded(dst []byte, text string) []byte {
	out := bytes.NewBuffer(dst)
	if json.Compact(out, []byte(text)) != nil {
		return jsontext.AppendString(dst, text)
	}
	return out.Bytes()
}

func fieldsOf(values arrow.Array) []arrow.Field {
	nested, _ := values.DataType().(arrow.NestedType)
	return nested.Fields()
}

func sequence(values array.ListLike, open, shut byte, item appender) appender {
	return func(dst []byte, row int) []byte {
		dst = append(dst, open)
		start, end := values.ValueOffsets(row)
		for i := start; i < end; i++ {
			if i > start {
				dst = append(dst, ',')
			}
			dst = item(dst, int(i))
		}
		return append(dst, shut)
	}
}

func listJSON(values array.ListLike) (appender, error) {
	item, err := jsonValue(fieldsOf(values)[0], values.ListValues())
	return sequence(values, '[', ']', item), err
}

func mapJSON(values *array.Map) (appender, error) {
	entry := fieldsOf(values.ListValues())
	keyText, err := Text(entry[0], values.Keys())
	if err != nil {
		return nil, err
	}
	key := quoted(keyText)
	item, err := jsonValue(entry[1], values.Items())
	return sequence(values, '{', '}', func(dst []byte, i int) []byte { return item(append(key(dst, i), ':'), i) }), err
}

// members returns an appender of "name":value for each field.
func members(values arrow.Array, child func(int) arrow.Array) ([]appender, error) {
	var all []appender
	for i, field := range fieldsOf(values) {
		value, err := jsonValue(field, child(i))
		if err != nil {
			return nil, err
		}
		name := append(jsontext.AppendString(nil, field.Name), ':')
		all = append(all, func(dst []byte, row int) []byte { return value(append(dst, name...), row) })
	}
	return all, nil
}

func structJSON(values *array.Struct) (appender, error) {
	all, err := members(values, values.Field)
	return func(dst []byte, row int) []byte { return append(appendJoined(append(dst, '{'), all, row), '}') }, err
}

func unionJSON(values *array.SparseUnion) (appender, error) {
	all, err := members(values, values.Field)
	return func(dst []byte, row int) []byte { return append(all[values.ChildID(row)](append(dst, '{'), row), '}') }, err
}

func appendJoined(dst []byte, cells []appender, row int) []byte {
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = cell(dst, row)
	}
	return dst
}
