package duckdb

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"
	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
)

const (
	maxDecimalDigits = 38
	maxListDepth     = 16 // of a declared type
)

// paramIndex fails for a parameter that stands in another part of the statement, such as AT.
func paramIndex(prepared api.PreparedStatement, name string) (index api.IdxT, found bool) {
	found = api.BindParameterIndex(prepared, &index, name) != api.StateError ||
		api.BindParameterIndex(prepared, &index, guard.NumberedPrefix+name) != api.StateError
	return index, found
}

func bind(prepared api.PreparedStatement, params query.Params) error {
	for name, param := range params {
		index, found := paramIndex(prepared, name)
		if !found {
			continue
		}
		value, err := paramValue(name, param)
		if err != nil {
			return err
		}
		api.BindValue(prepared, index, value)
		api.DestroyValue(&value)
	}
	return nil
}

func paramValue(name string, param *query.Param) (api.Value, error) {
	shape := query.ShapeOf(param.Value)
	if param.SQLType == "" {
		value := only(listOf(shape, []*fastjson.Value{param.Value}))
		if value.Ptr == nil {
			return value, fault.New(fault.Invalid, "no SQL type holds the parameter $%s exactly; send it as a string and cast it", name)
		}
		return value, nil
	}
	logical, ok := namedType(param.SQLType, shape)
	if !ok {
		return api.Value{}, fault.New(fault.Invalid, "the parameter $%s cannot have the type %.40q with the value %.40s: give a type such as BIGINT, "+
			"VARCHAR[] or DECIMAL, which has at most 38 digits", name, param.SQLType, param.Value)
	}
	defer api.DestroyLogicalType(&logical)
	value := only(declaredList(logical, []*fastjson.Value{param.Value}))
	if value.Ptr == nil {
		return value, fault.New(fault.Invalid, "the parameter $%s has the type %s, and %.40s is not a value of it", name, param.SQLType, param.Value)
	}
	return value, nil
}

// only destroys a list, and returns its item. Making a list casts its items to the type given, which spares a
// constructor for each type. A nil handle, here and below, is a value that could not be made.
func only(list api.Value) api.Value {
	if list.Ptr == nil {
		return list
	}
	defer api.DestroyValue(&list)
	return api.GetListChild(list, 0)
}

// namedType returns a type that the caller must destroy. A DECIMAL without a size takes that of the values.
func namedType(name string, values *query.Shape) (api.LogicalType, bool) {
	if element, isList := strings.CutSuffix(name, "[]"); isList && strings.Count(name, "[") <= maxListDepth {
		if values.Element != nil {
			values = values.Element
		}
		logical, ok := namedType(element, values)
		if !ok {
			return logical, false
		}
		defer api.DestroyLogicalType(&logical)
		return api.CreateListType(logical), true
	}
	var width, scale uint8
	if _, err := fmt.Sscanf(name, "DECIMAL(%d,%d)", &width, &scale); err == nil && scale <= width && width >= 1 && width <= maxDecimalDigits {
		return api.CreateDecimalType(width, scale), true
	}
	switch {
	case name == "JSON":
		return jsonType(), true
	case name == "DECIMAL" && !values.IsJSON() && (values.Kind == fastjson.TypeNull || values.Kind == fastjson.TypeNumber && values.FitsDecimal()):
		return api.CreateDecimalType(uint8(values.Precision()), uint8(values.Scale)), true //nolint:gosec // at most maxDecimalDigits
	}
	for id, leaf := range leafNames {
		if leaf == name && id != api.TypeGeometry && id != api.TypeVariant {
			return api.CreateLogicalType(id), true
		}
	}
	return api.LogicalType{}, false
}

func declaredList(element api.LogicalType, items []*fastjson.Value) api.Value {
	return compose(api.CreateListValue, element, items, func(_ int, item *fastjson.Value) api.Value {
		switch {
		case item.Type() == fastjson.TypeString:
			if api.LogicalTypeGetAlias(element) == "JSON" && !json.Valid(item.GetStringBytes()) {
				return api.Value{} // this cast checks nothing
			}
			return textValue(string(item.GetStringBytes()))
		case item.Type() == fastjson.TypeArray && api.GetTypeId(element) == api.TypeList:
			inner := api.ListTypeChildType(element)
			defer api.DestroyLogicalType(&inner)
			return declaredList(inner, item.GetArray())
		}
		return textValue(item.String())
	})
}

// inferredType must be destroyed by the caller.
func inferredType(s *query.Shape) api.LogicalType {
	switch {
	case s.IsJSON():
		return jsonType()
	case s.Kind == fastjson.TypeNumber && s.Number() != "":
		logical, _ := namedType(s.Number(), s) // the shape names only types that exist
		return logical
	case s.Kind == fastjson.TypeArray:
		element := inferredType(s.Element)
		defer api.DestroyLogicalType(&element)
		return api.CreateListType(element)
	case s.Kind == fastjson.TypeObject:
		fields := make([]api.LogicalType, len(s.Fields))
		for i, field := range s.Fields {
			fields[i] = inferredType(field)
			defer api.DestroyLogicalType(&fields[i])
		}
		return api.CreateStructType(fields, s.Names)
	case s.Kind == fastjson.TypeTrue:
		return api.CreateLogicalType(api.TypeBoolean)
	case s.Kind == fastjson.TypeString:
		return api.CreateLogicalType(api.TypeVarchar)
	}
	return api.CreateLogicalType(api.TypeSQLNull)
}

func listOf(element *query.Shape, items []*fastjson.Value) api.Value {
	logical := inferredType(element)
	defer api.DestroyLogicalType(&logical)
	return compose(api.CreateListValue, logical, items, func(_ int, item *fastjson.Value) api.Value { return uncast(element, item) })
}

func compose(create func(api.LogicalType, []api.Value) api.Value, logical api.LogicalType, items []*fastjson.Value,
	convert func(i int, item *fastjson.Value) api.Value,
) api.Value {
	values := make([]api.Value, len(items))
	defer func() {
		for i := range values {
			api.DestroyValue(&values[i])
		}
	}()
	for i, item := range items {
		if item == nil || item.Type() == fastjson.TypeNull {
			values[i] = api.CreateNullValue()
		} else if values[i] = convert(i, item); values[i].Ptr == nil {
			return api.Value{}
		}
	}
	return create(logical, values)
}

// uncast gives leaves as text.
func uncast(s *query.Shape, param *fastjson.Value) api.Value {
	switch {
	case s.IsJSON():
	case s.Kind == fastjson.TypeArray:
		return listOf(s.Element, param.GetArray())
	case s.Kind == fastjson.TypeObject:
		members := make([]*fastjson.Value, len(s.Names))
		param.GetObject().Visit(func(key []byte, value *fastjson.Value) { members[slices.Index(s.Names, string(key))] = value })
		logical := inferredType(s)
		defer api.DestroyLogicalType(&logical)
		return compose(api.CreateStructValue, logical, members, func(i int, member *fastjson.Value) api.Value { return uncast(s.Fields[i], member) })
	case s.Kind == fastjson.TypeString:
		return textValue(string(param.GetStringBytes()))
	case s.Kind == fastjson.TypeNumber && s.Number() == "":
		return api.Value{}
	}
	return textValue(param.String())
}

func textValue(text string) api.Value { return api.CreateVarcharLength(text, api.IdxT(len(text))) }
