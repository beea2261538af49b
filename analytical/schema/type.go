package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/analytical/schema/scalar"
	"github.com/freshetdb/freshet/internal/fault"
)

// Kind is the type of a column, without its parameters.
type Kind uint8

// The kinds of column. All but Struct and List are leaves.
const (
	Null      Kind = iota // nothing but null so far; a string column to readers
	Boolean               // true or false
	BigInt                // 64 bits, signed
	Decimal               // see Type.Precision and Type.Scale
	Double                // 64 bits
	Date                  // days since 1970
	Timestamp             // microseconds since 1970 UTC
	String                // a string's content, or the text of a number or boolean
	JSON                  // a value as it was written; a string column to readers
	Struct                // see Field.Fields
	List                  // see Field.Element
)

var kindNames = [...]string{"null", "boolean", "bigint", "decimal", "double", "date", "timestamp", "string", "json", "struct", "list"}

func (k Kind) String() string { return kindNames[k] }

// IsText reports whether readers see the kind as a string.
func (k Kind) IsText() bool { return k == Null || k == String || k == JSON }

// Type is a kind with its parameters. As text it is spelt as in a pin: bigint, decimal(18,2).
type Type struct {
	Kind             Kind
	Precision, Scale int // of a Decimal
}

func (t Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return t.Kind.String()
}

// MarshalText implements encoding.TextMarshaler.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. It ignores case and spaces.
func (t *Type) UnmarshalText(text []byte) error {
	name := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	if !strings.HasPrefix(name, Decimal.String()) {
		kind := slices.Index(kindNames[:], name)
		if kind < 0 {
			return notPinnable(string(text))
		}
		*t = Type{Kind: Kind(kind)}
		return nil
	}
	*t = Type{Kind: Decimal}
	_, err := fmt.Sscanf(name, "decimal(%d,%d)", &t.Precision, &t.Scale)
	if err != nil || t.String() != name || t.Precision < 1 || t.Precision > scalar.MaxDigits || t.Scale < 0 || t.Scale > t.Precision {
		return fault.New(fault.Invalid, "%q needs a precision from 1 to %d and a scale from 0 to the precision, as in decimal(18,2)",
			text, scalar.MaxDigits)
	}
	return nil
}

// ParsePin reads the type of a pin. Errors are fault.Invalid.
func ParsePin(text string) (Type, error) {
	var t Type
	if err := t.UnmarshalText([]byte(text)); err != nil {
		return Type{}, err
	}
	if t.Kind == Null || t.Kind == Struct || t.Kind == List {
		return Type{}, notPinnable(text)
	}
	return t, nil
}

func notPinnable(text string) error {
	return fault.New(fault.Invalid, "%q is not a type to pin: use boolean, bigint, decimal(p,s), double, date, timestamp, string or json", text)
}

// Key is the name of a property, without escapes. It is valid UTF-8 unless the name holds a lone surrogate.
type Key string

// MarshalText quotes the key as Go does, because JSON encoders replace what is not valid UTF-8.
func (k Key) MarshalText() ([]byte, error) {
	quoted := strconv.QuoteToASCII(string(k))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Key) UnmarshalText(text []byte) error {
	key, err := strconv.Unquote(`"` + string(text) + `"`)
	*k = Key(key)
	return err
}
