package guard

import (
	"slices"

	"github.com/freshetdb/freshet/analytical/schema"
)

var timeFunctions = []string{
	"date_trunc", "datetrunc", "date_part", "datepart", "date_diff", "datediff", "time_bucket", "strftime",
	"year", "quarter", "month", "week", "day", "hour", "minute", "dayofweek", "dayname", "monthname", "epoch",
}

// likelyKinds notes, by folded name, the columns that are used in a way for which a NULL of no type will not do.
type likelyKinds map[string]schema.Kind

func (l likelyKinds) note(n node) {
	mark := func(operand any, kind schema.Kind) {
		if names := asNode(operand).texts("column_names"); len(names) > 0 {
			l[fold(names[len(names)-1])] = kind
		}
	}
	if operands := n.list("children"); n.text("type") == "ARRAY_EXTRACT" && len(operands) == 2 &&
		asNode(operands[1]).child("literal").text("kind") != "STRING" {
		mark(operands[0], schema.List)
	}
	name := fold(n.text("function_name"))
	for _, argument := range n.list("arguments") {
		if name == "unnest" {
			mark(asNode(argument)["expression"], schema.List)
		} else if slices.Contains(timeFunctions, name) {
			mark(asNode(argument)["expression"], schema.Timestamp)
		}
	}
}

// LikelyField describes a column that does not exist yet, in a way that suits the statement's use of it.
func (s *Statement) LikelyField(name string) *schema.Field {
	field := &schema.Field{Name: name, Type: schema.Type{Kind: s.likely[fold(name)]}}
	if field.Type.Kind == schema.List {
		field.Element = &schema.Field{}
	}
	return field
}
