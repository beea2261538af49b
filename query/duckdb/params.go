package duckdb

import (
	"slices"
	"strconv"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"
	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
)

const (
	maxDecimalDigits = 38
	// Up to this many digits, a decimal and the double nearest to it convert into each other without loss.
	safeDoubleDigits = 15
)

// checkParams requires exactly the parameters that the statement names.
func checkParams(names []string, params query.Params) error {
	for _, name := range names {
		if params[name] == nil {
			return fault.New(fault.Invalid, "params has no value for $%s; send an array for ? and $1, or an object for $name", name)
		}
	}
	if len(params) > len(names) {
		return fault.New(fault.Invalid, "params has %d values, but the statement uses %d", len(params), len(names))
	}
	return nil
}

func bind(prepared api.PreparedStatement, params query.Params) error {
	for name, param := range params {
		var index api.IdxT
		if api.BindParameterIndex(prepared, &index, name) == api.StateError &&
			api.BindParameterIndex(prepared, &index, guard.NumberedPrefix+name) == api.StateError {
			continue // it stands in another part of the statement, such as AT
		}
		var s shape
		s.admit(param)
		value := s.value(param)
		if value.Ptr == nil {
			return fault.New(fault.Invalid, "no SQL type holds the parameter $%s exactly; send it as a string and cast it", name)
		}
		api.BindValue(prepared, index, value)
		api.DestroyValue(&value)
	}
	return nil
}

// shape is the narrowest type that holds some JSON values exactly. Where there is none, it is JSON.
type shape struct {
	kind  fastjson.Type // TypeTrue for booleans
	mixed bool

	integerDigits, scale int
	notInt64, notDouble  bool
	exponent             bool

	element *shape
	names   []string
	fields  []*shape
}

func (s *shape) admit(value *fastjson.Value) {
	kind := value.Type()
	switch kind {
	case fastjson.TypeNull:
		return
	case fastjson.TypeFalse:
		kind = fastjson.TypeTrue
	}
	if s.mixed = s.mixed || s.kind != fastjson.TypeNull && s.kind != kind; s.mixed {
		return
	}
	switch s.kind = kind; kind {
	case fastjson.TypeNumber:
		s.admitNumber(value.String())
	case fastjson.TypeArray:
		if s.element == nil {
			s.element = &shape{}
		}
		for _, item := range value.GetArray() {
			s.element.admit(item)
		}
	case fastjson.TypeObject:
		value.GetObject().Visit(s.admitField)
	}
}

func (s *shape) admitField(key []byte, value *fastjson.Value) {
	const maxFields = 1000
	name := string(key)
	i := slices.IndexFunc(s.names, func(known string) bool { return strings.EqualFold(known, name) })
	if s.mixed = s.mixed || name == "" || strings.ContainsRune(name, 0) || len(s.names) == maxFields || i >= 0 && s.names[i] != name; s.mixed {
		return
	}
	if i < 0 {
		i, s.names, s.fields = len(s.names), append(s.names, name), append(s.fields, &shape{})
	}
	s.fields[i].admit(value)
}

func (s *shape) admitNumber(text string) {
	_, err := strconv.ParseInt(text, 10, 64)
	s.notInt64 = s.notInt64 || err != nil
	s.notDouble = s.notDouble || !fitsDouble(text)
	s.exponent = s.exponent || strings.ContainsAny(text, "eE")
	integer, fraction, _ := strings.Cut(strings.TrimLeft(text, "-0"), ".")
	s.integerDigits, s.scale = max(s.integerDigits, len(integer)), max(s.scale, len(fraction))
}

// fitsDouble reports whether the nearest double, printed to as many digits as text has, gives the same number.
func fitsDouble(text string) bool {
	nearest, err := strconv.ParseFloat(text, 64)
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	digits := strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0")
	if err != nil || nearest == 0 {
		return digits == ""
	}
	printed, _, _ := strings.Cut(strconv.FormatFloat(nearest, 'e', len(digits)-1, 64), "e")
	return strings.Trim(strings.ReplaceAll(printed, ".", ""), "-0") == digits
}

func (s *shape) isJSON() bool { return s.mixed || s.kind == fastjson.TypeObject && len(s.names) == 0 }

// numberType returns TypeInvalid if none will do.
func (s *shape) numberType() api.Type {
	digits := s.integerDigits + s.scale
	switch {
	case !s.notInt64:
		return api.TypeBigInt
	case !s.exponent && s.scale == 0 && digits <= maxDecimalDigits:
		return api.TypeHugeInt
	case !s.exponent && s.scale == 0:
		return api.TypeBigNum
	case !s.notDouble && (s.exponent || digits > safeDoubleDigits):
		return api.TypeDouble
	case !s.exponent && digits <= maxDecimalDigits:
		return api.TypeDecimal
	}
	return api.TypeInvalid
}

// logicalType must be destroyed by the caller.
func (s *shape) logicalType() api.LogicalType {
	switch {
	case s.isJSON():
		return jsonType()
	case s.kind == fastjson.TypeNumber && s.numberType() == api.TypeDecimal:
		return api.CreateDecimalType(uint8(s.integerDigits+s.scale), uint8(s.scale)) //nolint:gosec // at most maxDecimalDigits
	case s.kind == fastjson.TypeNumber:
		return api.CreateLogicalType(s.numberType())
	case s.kind == fastjson.TypeArray:
		element := s.element.logicalType()
		defer api.DestroyLogicalType(&element)
		return api.CreateListType(element)
	case s.kind == fastjson.TypeObject:
		fields := make([]api.LogicalType, len(s.fields))
		for i, field := range s.fields {
			fields[i] = field.logicalType()
			defer api.DestroyLogicalType(&fields[i])
		}
		return api.CreateStructType(fields, s.names)
	case s.kind == fastjson.TypeTrue:
		return api.CreateLogicalType(api.TypeBoolean)
	case s.kind == fastjson.TypeString:
		return api.CreateLogicalType(api.TypeVarchar)
	}
	return api.CreateLogicalType(api.TypeSQLNull)
}

// value returns a nil handle if it cannot be exact.
func (s *shape) value(param *fastjson.Value) api.Value {
	// Making a list casts its items to the type given, which spares a constructor for each type.
	list := s.list([]*fastjson.Value{param})
	if list.Ptr == nil {
		return list
	}
	defer api.DestroyValue(&list)
	return api.GetListChild(list, 0)
}

func (s *shape) list(items []*fastjson.Value) api.Value {
	return s.compose(api.CreateListValue, items, func(int) *shape { return s })
}

func (s *shape) compose(create func(api.LogicalType, []api.Value) api.Value, items []*fastjson.Value, shapeOf func(i int) *shape) api.Value {
	values := make([]api.Value, len(items))
	defer func() {
		for i := range values {
			api.DestroyValue(&values[i])
		}
	}()
	for i, item := range items {
		if values[i] = shapeOf(i).uncast(item); values[i].Ptr == nil {
			return api.Value{}
		}
	}
	logical := s.logicalType()
	defer api.DestroyLogicalType(&logical)
	return create(logical, values)
}

// uncast gives leaves as text.
func (s *shape) uncast(param *fastjson.Value) api.Value {
	switch {
	case param == nil || param.Type() == fastjson.TypeNull:
		return api.CreateNullValue()
	case s.isJSON():
	case s.kind == fastjson.TypeArray:
		return s.element.list(param.GetArray())
	case s.kind == fastjson.TypeObject:
		members := make([]*fastjson.Value, len(s.names))
		param.GetObject().Visit(func(key []byte, value *fastjson.Value) { members[slices.Index(s.names, string(key))] = value })
		return s.compose(api.CreateStructValue, members, func(i int) *shape { return s.fields[i] })
	case s.kind == fastjson.TypeString:
		return textValue(string(param.GetStringBytes()))
	case s.kind == fastjson.TypeNumber && s.numberType() == api.TypeInvalid:
		return api.Value{}
	}
	return textValue(param.String())
}

func textValue(text string) api.Value { return api.CreateVarcharLength(text, api.IdxT(len(text))) }
