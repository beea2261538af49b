package query

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/internal/fault"
)

// Params holds a statement's parameters by lower-case name. Positional ones are named "1", "2" and so on.
type Params map[string]*fastjson.Value

// ParseParams reads a JSON array or object of parameters. Nothing and null are no parameters.
func ParseParams(text json.RawMessage) (Params, error) {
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
	params := Params{}
	switch value.Type() {
	case fastjson.TypeNull:
	case fastjson.TypeArray:
		for i, item := range value.GetArray() {
			params[strconv.Itoa(i+1)] = item
		}
	case fastjson.TypeObject:
		value.GetObject().Visit(func(name []byte, item *fastjson.Value) {
			params[strings.ToLower(strings.TrimPrefix(string(name), "$"))] = item
		})
	default:
		return nil, fault.New(fault.Invalid, "params must be an array, for ? and $1, or an object, for $name")
	}
	return params, nil
}
