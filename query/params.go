package query

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/internal/fault"
)

// Params holds a statement's parameters by lower-case name. Positional ones are named "1", "2" and so on.
type Params map[string]*Param

// Param is a parameter's value.
type Param struct {
	*fastjson.Value
	// SQLType, in upper case, is the type that the value is cast to. Without one, its Shape decides.
	SQLType string
}

var (
	integerType = regexp.MustCompile(`^U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$`)
	wholeNumber = regexp.MustCompile(`^\s*[+-]?\d+\s*$`)
)

// Plain reports whether the parameter compares as the literal of its JSON value would.
func (p *Param) Plain() bool {
	return p.SQLType == "" || p.SQLType == "VARCHAR" && p.Type() == fastjson.TypeString ||
		integerType.MatchString(p.SQLType) && p.Type() == fastjson.TypeNumber
}

// ParseParams reads a JSON array or object of parameters, given their types, in the same order, if they have any.
// Nothing and null are no parameters.
func ParseParams(text json.RawMessage, types ...string) (Params, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	if !json.Valid(text) || !utf8.Valid(text) {
		return nil, fault.New(fault.Invalid, "params is not valid JSON")
	}
	value, err := fastjson.ParseBytes(text)
	if err != nil {
		return nil, fault.New(fault.Invalid, "params is nested more than %d levels deep", fastjson.MaxDepth)
	}
	var names []string
	params := Params{}
	add := func(name string, item *fastjson.Value) {
		names, params[name] = append(names, name), &Param{Value: item}
	}
	switch value.Type() {
	case fastjson.TypeNull:
	case fastjson.TypeArray:
		for i, item := range value.GetArray() {
			add(strconv.Itoa(i+1), item)
		}
	case fastjson.TypeObject:
		value.GetObject().Visit(func(name []byte, item *fastjson.Value) {
			add(strings.ToLower(strings.TrimPrefix(string(name), "$")), item)
		})
	default:
		return nil, fault.New(fault.Invalid, "params must be an array, for ? and $1, or an object, for $name")
	}
	for i, name := range names[:min(len(names), len(types))] {
		if param := params[name]; !param.declare(types[i]) {
			return nil, fault.New(fault.Invalid, "the parameter $%.40s has the type %.40s, but %.40s is not a whole number", name, param.SQLType, param.Value)
		}
	}
	return params, nil
}

// declare reads the text of an exact number as that number. It fails where a cast would round.
func (p *Param) declare(sqlType string) bool {
	p.SQLType = strings.ToUpper(strings.TrimSpace(sqlType))
	leaf := strings.TrimRight(p.SQLType, "[]")
	isInteger := integerType.MatchString(leaf)
	if text := p.GetStringBytes(); (isInteger || leaf == "DECIMAL") && json.Valid(text) {
		if value, err := fastjson.ParseBytes(text); err == nil && value.Type() != fastjson.TypeNull {
			p.Value = value
		}
	}
	return !isInteger || isWhole(p.Value, leaf != p.SQLType)
}

func isWhole(value *fastjson.Value, isList bool) bool {
	switch value.Type() {
	case fastjson.TypeArray:
		return !slices.ContainsFunc(value.GetArray(), func(item *fastjson.Value) bool { return !isWhole(item, false) })
	case fastjson.TypeNumber:
		return wholeNumber.MatchString(value.String())
	case fastjson.TypeString:
		return wholeNumber.Match(value.GetStringBytes()) || isList && !bytes.ContainsAny(value.GetStringBytes(), ".eE")
	}
	return true
}

// withNulls stands in for absent parameters with a null for each of $1, $2 and so on that has a type.
func (p Params) withNulls(types []string) Params {
	if len(p) > 0 {
		return p
	}
	p = Params{}
	for i, sqlType := range types {
		if name := strconv.Itoa(i + 1); sqlType != "" {
			p[name] = &Param{Value: fastjson.MustParse("null")}
			p[name].declare(sqlType)
		}
	}
	return p
}

// CheckParams requires exactly the parameters that a statement names.
func CheckParams(names []string, params Params) error {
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
