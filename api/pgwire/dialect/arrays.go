package dialect

import (
	"regexp"
	"slices"
)

var negative = regexp.MustCompile(`^-\d+$`)

// subscript reads a position or a slice in square brackets.
func (t *translator) subscript(value, group *node) *node {
	parts := slices.Clone(t.brackets(group, atStatement).parts)
	for i, part := range parts {
		switch constant := part.bare(); {
		case part.operand && t.isTyped(part):
			parts[i] = fill(part, "@position($1, $2)", part, value)
		case constant.Kind == Parameter && negative.MatchString(t.session.UntypedParam(constant.number())):
			parts[i] = fill(part, "@position(CAST($1 AS BIGINT), $2)", part, value)
		}
	}
	return operand(value, join(parts...)).named(value.label)
}

func (n *node) isText() bool { return n.textual || n.bare().Kind == String }

// concatenations translates each chain of || as a whole, so that its operands are not repeated at each link.
func (t *translator) concatenations(n *node) *node {
	links := n.links
	switch {
	case links == nil || n.expands:
		return n
	case slices.ContainsFunc(links, (*node).isText):
		return t.joinedText(links)
	case slices.ContainsFunc(links, func(link *node) bool { return link.bare().Kind == Parameter && !t.isTyped(link) }):
		return n
	}
	var missing nodes
	for _, link := range links {
		missing = append(missing, fill(link, "($1) IS NULL", link))
	}
	lenient := fill(n, "concat($1)", listOf(n, links))
	if !slices.ContainsFunc(links, (*node).isNull) { // which would leave the operator's result without a type
		lenient = fill(n, "cast_to_type($1, $2)", lenient, n)
	}
	return fill(n, "@joined($1, $2, [$3], typeof($4) || typeof($5))", n, lenient, listOf(n, missing), links[0], links[1])
}

// joinedText refuses the types of which PostgreSQL would take a string for another value.
func (t *translator) joinedText(links nodes) *node {
	refused := `\]$|^BLOB$`
	if slices.ContainsFunc(links, func(link *node) bool { return link.Kind == String && jsonStart.MatchString(link.Value()) }) {
		refused += `|^JSON$`
	}
	var parts nodes
	for _, link := range links {
		if !link.textual && t.isTyped(link) {
			link = fill(link, "@text_unless($1, $2)", link, literal(link, refused))
		}
		parts = append(parts, text(link, "||"), link)
	}
	joined := operand(parts[1:]...)
	joined.textual = true
	return joined
}

var jsonStart = regexp.MustCompile(`(?s)^\s*(\{.*\}|\[.*\])\s*$`)

func (n *node) isNull() bool { return len(n.bare().parts) == 2 && n.bare().parts[0].Is("null") }
