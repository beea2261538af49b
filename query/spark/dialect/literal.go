package dialect

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

var (
	number    = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	hexDigits = regexp.MustCompile(`^[0-9a-fA-F]*$`)
)

func (p *printer) constant(n node) string {
	p.only(n, "literal")
	text := n.Child("literal").Text("text")
	digits := strings.ReplaceAll(text, "_", "")
	switch kind := n.Child("literal").Text("kind"); {
	case kind == "STRING":
		return String(text)
	case kind == "NULL_LITERAL":
		return "NULL"
	case kind == "BOOLEAN" && (text == "true" || text == "false"):
		return text
	case kind == "HEX" && hexDigits.MatchString(text):
		return "X'" + text + "'"
	case kind != "INTEGER" && kind != "NUMERIC" || !number.MatchString(digits):
		return p.lacks(n, "this kind of constant")
	case digits[0] == '-':
		return "(" + digits + ")"
	}
	return digits
}

// paramOf returns nil unless n is a parameter that has a value.
func (p *printer) paramOf(n node) *query.Param {
	if n.Text("class") != "PARAMETER" {
		return nil
	}
	name := strings.ToLower(n.Text("identifier"))
	if param := p.params[name]; param != nil {
		return param
	}
	return p.params[strings.TrimPrefix(name, guard.NumberedPrefix)]
}

// textOf returns the value of a string, or of a parameter that is one.
func (p *printer) textOf(n node) (text string, isText bool) {
	if param := p.paramOf(n); param != nil && param.Type() == fastjson.TypeString && param.Plain() {
		return p.repeat(string(param.GetStringBytes())), true
	}
	return n.Child("literal").Text("text"), n.Child("literal").Text("kind") == "STRING"
}

func (p *printer) isNull(n node) bool {
	if param := p.paramOf(n); n.Text("class") == "PARAMETER" {
		return param == nil || param.Type() == fastjson.TypeNull
	}
	return n.Child("literal").Text("kind") == "NULL_LITERAL"
}

// isWhole reports whether n is seen to hold nothing that a cast to integers would round.
func (p *printer) isWhole(n node) bool {
	if param := p.paramOf(n); param != nil && !strings.ContainsAny(param.String(), ".eE") {
		return true
	}
	return p.isNull(n) || n.Child("literal").Text("kind") == "INTEGER"
}

func (p *printer) parameter(n node) string {
	p.only(n, "identifier")
	param := p.paramOf(n)
	if param == nil {
		return "NULL"
	}
	name := strings.TrimPrefix(n.Text("identifier"), guard.NumberedPrefix)
	value, exact := literal(param.Value, query.ShapeOf(param.Value))
	switch target := Type(param.SQLType); {
	case !exact:
		return p.refuse(n, "no type of Spark holds the parameter $%s exactly; send it as a string", name)
	case param.SQLType == "" || strings.TrimRight(param.SQLType, "[]") == "DECIMAL":
	case param.SQLType == "INTERVAL" && param.Type() == fastjson.TypeString:
		value = "(INTERVAL " + value + ")"
	case target == "":
		return p.lacks(n, "a parameter of the type "+param.SQLType)
	default:
		value = "CAST(" + value + " AS " + target + ")"
	}
	return p.repeat(value)
}

// literal gives a value the type that the embedded engine would. A number is never bare, lest it count as a column's position.
func literal(value *fastjson.Value, shape *query.Shape) (text string, exact bool) {
	exact = true
	nested := func(value *fastjson.Value, shape *query.Shape) string {
		text, fits := literal(value, shape)
		exact = exact && fits
		return text
	}
	switch {
	case value == nil || value.Type() == fastjson.TypeNull:
		text = "NULL"
	case shape.IsJSON():
		text = String(value.String())
	case shape.Kind == fastjson.TypeString:
		text = String(string(value.GetStringBytes()))
	case shape.Kind == fastjson.TypeArray:
		text = "array(" + sqltext.List(value.GetArray(), func(item *fastjson.Value) string { return nested(item, shape.Element) }) + ")"
	case shape.Kind == fastjson.TypeObject:
		members := make([]string, len(shape.Names))
		for i, name := range shape.Names {
			members[i] = String(name) + ", " + nested(value.Get(name), shape.Fields[i])
		}
		text = "named_struct(" + strings.Join(members, ", ") + ")"
	case shape.Kind == fastjson.TypeNumber:
		target := Type(shape.Number())
		if shape.Number() == "DECIMAL" {
			target = fmt.Sprintf("DECIMAL(%d,%d)", shape.Precision(), shape.Scale)
		}
		text, exact = "CAST("+String(value.String())+" AS "+target+")", target != ""
	default:
		text = fmt.Sprint(value.GetBool())
	}
	return text, exact
}
