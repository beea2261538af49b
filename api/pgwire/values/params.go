package values

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/freshetdb/freshet/query/catalog"
	"github.com/freshetdb/freshet/query/duckdb/compat"
)

// Param is a parameter as a client sends it.
type Param struct {
	OID    uint32 // 0 if the client leaves the type open
	Format int16
	Data   []byte // nil for NULL
}

// SQLType returns the engine's type for a parameter. It is empty if the statement decides, as for a quoted literal.
func SQLType(oid uint32) string {
	for _, t := range catalog.Types() {
		switch {
		case t.Engine == nil:
		case oid == t.OID && t.Category != "S":
			return t.Engine[0]
		case oid == t.ArrayOID:
			return t.Engine[0] + "[]"
		}
	}
	return ""
}

// ParamOID returns the type in which a client should send what the engine takes for a parameter of engineType.
func ParamOID(engineType string) uint32 {
	element, isList := strings.CutSuffix(engineType, "[]")
	t, _ := catalog.TypeOf(element)
	if isList {
		return t.ArrayOID
	}
	return t.OID
}

// ArrayOID returns the array type of a name in pg_type, or zero.
func ArrayOID(element string) uint32 {
	for _, t := range catalog.Types() {
		if t.Name == element {
			return t.ArrayOID
		}
	}
	return 0
}

// Decoder reads parameters. It belongs to one goroutine.
type Decoder struct{ types *pgtype.Map }

// NewDecoder returns a Decoder.
func NewDecoder() *Decoder { return &Decoder{pgtype.NewMap()} }

// Decode returns nil, a text that the engine casts to the parameter's SQLType, or a slice of such values.
func (d *Decoder) Decode(param Param) (any, error) {
	if param.Data == nil {
		return nil, nil
	}
	known, isKnown := d.types.TypeForOID(param.OID)
	if !isKnown && param.Format == pgtype.BinaryFormatCode {
		return nil, fmt.Errorf("the type with OID %d must be sent as text", param.OID)
	}
	if isKnown {
		if codec, isArray := known.Codec.(*pgtype.ArrayCodec); isArray {
			return d.decodeArray(param, codec.ElementType.OID)
		}
	}
	text := param.Data
	switch {
	case param.OID == pgtype.ByteaOID:
		var bytes []byte
		err := d.types.Scan(param.OID, param.Format, param.Data, &bytes)
		return compat.BlobText(bytes), err
	case param.Format == pgtype.TextFormatCode:
	case param.OID == pgtype.JSONOID, param.OID == pgtype.JSONBOID:
		if err := d.types.Scan(param.OID, param.Format, param.Data, &text); err != nil {
			return nil, err
		}
	default:
		value, err := known.Codec.DecodeValue(d.types, param.OID, param.Format, param.Data)
		if infinite, ok := value.(pgtype.InfinityModifier); ok {
			return infinite.String(), nil
		}
		if err == nil {
			text, err = d.types.Encode(param.OID, pgtype.TextFormatCode, value, []byte{})
		}
		if err != nil {
			return nil, err
		}
	}
	if !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8")
	}
	return string(text), nil
}

func (d *Decoder) decodeArray(param Param, elementOID uint32) (any, error) {
	var array pgtype.Array[pgtype.UndecodedBytes]
	if err := d.types.Scan(param.OID, param.Format, param.Data, &array); err != nil {
		return nil, err
	}
	if len(array.Dims) > 1 {
		return nil, errors.New("an array has one dimension here")
	}
	elements := make([]any, len(array.Elements))
	for i, data := range array.Elements {
		var err error
		if elements[i], err = d.Decode(Param{elementOID, param.Format, data}); err != nil {
			return nil, err
		}
		// The service finds the scale of numbers, and not of strings.
		if digits, ok := elements[i].(string); ok && elementOID == pgtype.NumericOID {
			elements[i] = json.Number(digits)
		}
	}
	return elements, nil
}
