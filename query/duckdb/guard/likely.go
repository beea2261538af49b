package guard

import (
	"slices"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

var timeFunctions = []string{
	"date_trunc", "datetrunc", "date_part", "datepart", "date_diff", "datediff", "time_bucket", "strftime",
	"year", "quarter", "month", "week", "day", "hour", "minute", "dayofweek", "dayname", "monthname", "epoch",
}

// likelyKinds notes, by folded name, the columns that are used in a way for which a NULL of no type will not do.
type likelyKinds map[string]schema.Kind

func (l likelyKinds) note(n node) {
	mark := func(operand node, kind schema.Kind) {
		if names := operand.Texts("column_names"); len(names) > 0 {
			l[sqltext.Fold(names[len(names)-1])] = kind
		}
	}
	if operands := n.Children("children"); n.Text("type") == "ARRAY_EXTRACT" && len(operands) == 2 &&
		operands[1].Child("literal").Text("kind") != "STRING" {
		mark(operands[0], schema.List)
	}
	name := n.Function()
	for _, argument := range n.Arguments() {
		if name == "unnest" {
			mark(argument, schema.List)
		} else if slices.Contains(timeFunctions, name) {
			mark(argument, schema.Timestamp)
		}
	}
}

// LikelyField describes a column that does not exist yet, in a way that suits the statement's use of it.
func (s *Statement) LikelyField(name string) *schema.Field {
	field := &schema.Field{Name: name, Type: schema.Type{Kind: s.likely[sqltext.Fold(name)]}}
	if field.Type.Kind == schema.List {
		field.Element = &schema.Field{}
	}
	return field
}
