package guard

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// filterReader picks from a WHERE condition the comparisons of a column with constants.
type filterReader struct {
	ref     *reference
	params  query.Params
	filters []query.Filter
}

func (r *filterReader) read(condition node) {
	children := condition.Children("children")
	switch condition.Text("type") {
	case "CONJUNCTION_AND":
		for _, child := range children {
			r.read(child)
		}
	case "COMPARE_IN":
		if len(children) > 1 {
			r.add(children[0], query.Equal, children[1:]...)
		}
	case "COMPARE_BETWEEN":
		r.add(condition.Child("input"), query.Between, condition.Child("lower"), condition.Child("upper"))
	case "COMPARE_EQUAL":
		r.either(condition, query.Equal, query.Equal)
	case "COMPARE_LESSTHAN":
		r.either(condition, query.Less, query.Greater)
	case "COMPARE_LESSTHANOREQUALTO":
		r.either(condition, query.LessOrEqual, query.GreaterOrEqual)
	case "COMPARE_GREATERTHAN":
		r.either(condition, query.Greater, query.Less)
	case "COMPARE_GREATERTHANOREQUALTO":
		r.either(condition, query.GreaterOrEqual, query.LessOrEqual)
	}
}

func (r *filterReader) either(condition node, comparison, mirrored query.Comparison) {
	r.add(condition.Child("left"), comparison, condition.Child("right"))
	r.add(condition.Child("right"), mirrored, condition.Child("left"))
}

func (r *filterReader) add(column node, comparison query.Comparison, operands ...node) {
	names := r.ref.columnPath(column.Texts("column_names"))
	if len(names) == 0 {
		return
	}
	filter := query.Filter{Path: names, Comparison: comparison}
	for _, operand := range operands {
		value := r.constant(operand)
		if value == nil {
			return
		}
		filter.Values = append(filter.Values, value)
	}
	r.filters = append(r.filters, filter)
}

// constant returns nil for anything whose value is not plain to see.
func (r *filterReader) constant(n node) any {
	switch n.Text("class") {
	case "CONSTANT":
		switch literal := n.Child("literal"); literal.Text("kind") {
		case "INTEGER", "NUMERIC":
			return json.Number(literal.Text("text"))
		case "STRING":
			return literal.Text("text")
		}
	case "PARAMETER":
		switch value := r.params[strings.ToLower(n.Text("identifier"))]; {
		case value == nil || !value.Plain():
		case value.Type() == fastjson.TypeNumber:
			return json.Number(value.String())
		case value.Type() == fastjson.TypeString:
			return string(value.GetStringBytes())
		}
	case "CAST":
		text, _ := r.constant(n.Child("child")).(string)
		return timeConstant(text, n.Child("type_expr"))
	}
	return nil
}

// timeConstant reads only the spellings that the cast neither cuts short nor shifts.
func timeConstant(text string, target node) any {
	var layouts []string
	switch sqltext.Fold(target.Text("type_name")) {
	case "date":
		layouts = []string{time.DateOnly}
	case "timestamp", "timestamptz", "timestamp with time zone":
		layouts = []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05Z"}
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil && len(text) == len(layout) && target["children"] == nil {
			return t
		}
	}
	return nil
}
