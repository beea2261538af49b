package shred

import (
	"math"
	"slices"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/schema/scalar"
	"github.com/freshetdb/freshet/analytical/schema/tape"
	"github.com/freshetdb/freshet/analytical/shred/column"
)

// leaf adds a value that is not null to n's chunk, and reports whether n is a leaf that it fits.
func (r *recorder) leaf(n *node, v tape.Ref) bool {
	kind := r.doc.Kind(v)
	if n.kind == schema.JSON {
		return r.jsonText(n, v)
	}
	if kind == tape.Object || kind == tape.Array {
		return false
	}
	text := r.doc.Text(v)
	// A pin says what a string means, so "42" fits a number and "true" a boolean.
	quoted := kind == tape.String && n.field.Pinned
	switch n.kind {
	case schema.String:
		n.chunk.AddBytes(text)
		return true
	case schema.BigInt, schema.Double, schema.Decimal:
		return (kind == tape.Integer || kind == tape.Fraction || quoted && tape.IsNumber(text)) && addNumber(n, text)
	case schema.Boolean:
		ok := kind == tape.Boolean || quoted && (string(text) == "true" || string(text) == "false")
		if ok {
			n.chunk.AddBoolean(text[0] == 't')
		}
		return ok
	case schema.Date:
		days, ok := scalar.Date(text)
		if ok {
			n.chunk.AddInt32(days)
		}
		return ok
	case schema.Timestamp:
		micros, exactness := scalar.Timestamp(text)
		ok := exactness == scalar.Exact || exactness == scalar.Loose && n.field.Pinned
		if ok {
			n.chunk.AddInt64(micros)
		}
		return ok
	default:
		return false
	}
}

func addNumber(n *node, text []byte) (ok bool) {
	switch n.kind {
	case schema.BigInt:
		var v int64
		if v, ok = scalar.Int64(text); ok {
			n.chunk.AddInt64(v)
		}
	case schema.Double:
		var v float64
		if v, ok = scalar.Double(text); ok {
			n.chunk.AddInt64(int64(math.Float64bits(v)))
		}
	default:
		var v scalar.Int128
		if v, ok = scalar.Decimal(text, n.field.Type.Precision, n.field.Type.Scale); ok {
			addDecimal(n.chunk, physicalType(n.field.Type), v)
		}
	}
	return ok
}

func addDecimal(chunk *column.Chunk, physical column.Type, v scalar.Int128) {
	switch physical {
	case column.Int32:
		chunk.AddInt32(int32(v.Low))
	case column.Int64:
		chunk.AddInt64(int64(v.Low))
	default:
		chunk.AddInt128(v.High, v.Low)
	}
}

func (r *recorder) jsonText(n *node, v tape.Ref) bool {
	if !n.field.Hollow {
		r.text = r.doc.AppendValue(r.text[:0], v)
		n.chunk.AddBytes(r.text)
		return true
	}
	if r.doc.Kind(v) != tape.Object {
		return false
	}
	for v = r.doc.First(v); v != tape.Root; v = r.doc.Next(v) {
		if !slices.Contains(n.field.Excluded, schema.Key(r.doc.Key(v))) {
			return false
		}
	}
	n.chunk.AddBytes([]byte("{}"))
	return true
}
