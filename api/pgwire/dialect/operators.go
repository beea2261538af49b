package dialect

import (
	"regexp"
	"slices"
	"strings"
)

// operators joins operands in the order in which PostgreSQL binds them, as far as the operands of LIKE.
func (t *translator) operators(ns nodes) nodes {
	ns = t.timeZones(signs(ns))
	for _, binds := range []func(*node) bool{
		func(n *node) bool { return n.Is("^") },
		func(n *node) bool { return n.Is("*", "/", "%", "//") },
		func(n *node) bool { return n.Is("+", "-") },
		func(n *node) bool { return n.Is("||", "->", "->>", "#>", "#>>", "#", "&", "|", "<<", ">>") },
	} {
		var out nodes
		for i := 0; i < len(ns); i++ {
			if last := len(out) - 1; binds(ns[i]) && out.at(last).operand && ns.at(i+1).operand && (!ns[i].Is("*") || !isSelectHead(out)) {
				out[last] = t.binary(out[last], ns[i], ns[i+1])
				i++
			} else {
				out = append(out, ns[i])
			}
		}
		ns = out
	}
	for i, n := range ns {
		ns[i] = t.concatenations(n)
	}
	t.comparisons(ns)
	return t.predicates(ns)
}

// isSelectHead tells the star of SELECT TOP 5 * from a multiplication.
func isSelectHead(before nodes) bool { return before.at(len(before) - 2).Is("top") }

func signs(ns nodes) nodes {
	var reversed nodes
	for i, n := range slices.Backward(ns) {
		if last := len(reversed) - 1; n.Is("+", "-") && !ns.at(i-1).operand && reversed.at(last).operand {
			reversed[last] = operand(n, reversed[last])
		} else {
			reversed = append(reversed, n)
		}
	}
	slices.Reverse(reversed)
	return reversed
}

// posixZone matches UTC+2, which is west of Greenwich to PostgreSQL and east of it to the engine.
var posixZone = regexp.MustCompile(`^[A-Za-z]+[-+]\d`)

func (t *translator) timeZones(ns nodes) nodes {
	var out nodes
	for c := (&cursor{nodes: ns}); c.i < len(ns); {
		if last, at := len(out)-1, c.peek(0); out.at(last).operand && c.peek(3).operand && c.take("at", "time", "zone") {
			if zone := c.peek(0).bare(); zone.Kind == String && posixZone.MatchString(zone.Value()) {
				t.refuse(zone, notSupported, "a time zone with an offset is not supported; name the zone, as in Europe/Oslo or Etc/GMT-2")
			}
			out[last] = fill(at, "timezone($2, $1)", out[last], c.next()).named("timezone")
		} else {
			out = append(out, c.next())
		}
	}
	return out
}

var dollarKey = regexp.MustCompile(`^\$\w+$`)

func (t *translator) binary(left, operator, right *node) *node {
	for _, side := range (nodes{left.bare(), right.bare()}) {
		if side.Kind == Parameter && operator.Is("+", "-", "*", "/", "%") {
			t.use(side).Computed = true
		}
	}
	if operator.Is("+", "-", "*", "/", "%") {
		left, right = t.quoted(left, right), t.quoted(right, left)
	} else if !operator.Is("||") {
		left = t.concatenations(left)
	}
	var result *node
	switch operator.Text {
	case "/":
		if left.interval {
			result = operand(left, operator, right)
			result.interval = true
			break
		}
		result = fill(operator, "$1 // $2", divisible(left), divisible(right))
		result.quotient = true
		isTyped := func(n *node) bool { return !n.quotient && n.bare().Kind != String && n.bare().Kind != Parameter }
		if isTyped(left) && isTyped(right) {
			result.divided = nodes{left, right}
		}
	case "||":
		links := left.links
		if links == nil {
			links = nodes{left}
		}
		result = operand(left, operator, right)
		result.links = append(links, right)
	case "#":
		result = fill(operator, "xor($1, $2)", left, right)
	case "#>":
		result = fill(operator, "json_extract($1, @pointer($2))", left, t.array(right))
	case "#>>":
		result = fill(operator, "json_extract_string($1, @pointer($2))", left, t.array(right))
	case "->", "->>":
		// The engine would take a key such as $oid for a path.
		if key := right.bare(); key.Kind == String && dollarKey.MatchString(key.Value()) {
			right = literal(key, "/"+key.Value())
		}
		result = fill(operator, "($1 $2 $3)", left, operator, right)
	default:
		result = operand(left, operator, right)
		result.interval = left.interval && right.interval || operator.Is("*") && (left.interval || right.interval)
	}
	return result
}

// divisible leaves constants and parameters bare, so that the other operand can give them its type.
func divisible(n *node) *node {
	if n.bare().Kind >= String {
		return n
	}
	return fill(n, "@fraction($1)", n)
}

var likeOperators = map[string]string{"~~": "LIKE", "~~*": "ILIKE", "!~~": "NOT LIKE", "!~~*": "NOT ILIKE"}

// multiline lets the dot of a regular expression match a line break.
func multiline(pattern *node) *node {
	switch {
	case pattern.Kind != String:
		return fill(pattern, "('(?s)' || $1)", pattern)
	case strings.Contains(pattern.Value(), "."):
		return literal(pattern, "(?s)"+pattern.Value())
	}
	return pattern
}

func (t *translator) predicates(ns nodes) nodes {
	var out nodes
	for c := (&cursor{nodes: ns}); c.i < len(ns); {
		n, right := c.next(), c.peek(0)
		if spelled := likeOperators[n.Text]; spelled != "" && n.Kind == Symbol {
			n = text(n, spelled)
			n.Kind = Word
		}
		switch left := out.at(len(out) - 2); {
		case n.Is("/"):
			t.refuse(n, syntaxError, `syntax error at or near "/"`)
		case n.Is("like", "ilike", "not like", "not ilike") && right.operand && !c.peek(1).Is("escape") && (right.Kind != String || strings.Contains(right.Text, `\`)):
			out = append(out, n, fill(n, `$1 ESCAPE '\'`, c.next()))
		case n.Is("any", "some", "all") && left.operand && !out.at(len(out)-1).IsName() && (right.bare().Kind == String || right.bare().Kind == Parameter):
			out = append(out, n, fill(n, "(replace_type($1, NULL::VARCHAR, $2))", t.array(c.next()), left))
		case n.Is("~", "~*", "!~", "!~*") && out.at(len(out)-1).operand && right.operand:
			out = append(out, n, multiline(c.next()))
		case n.Is("similar") && right.Is("to") && c.peek(1).operand:
			c.next()
			out = append(out, n, right, t.similar(c.next()))
		default:
			out = append(out, n)
		}
	}
	return out
}

// similar turns a pattern of SIMILAR TO into the regular expression that the engine takes it for.
func (t *translator) similar(pattern *node) *node {
	if pattern.Kind != String {
		return t.refuse(pattern, notSupported, "SIMILAR TO needs a constant pattern; use ~ with a regular expression")
	}
	expression := []byte("(?s)")
	escaped, inClass := false, false
	for _, c := range []byte(pattern.Value()) {
		plain := !escaped && !inClass
		inClass = c == '[' && !escaped || inClass && (c != ']' || escaped)
		escaped = c == '\\' && !escaped
		switch {
		case plain && c == '%':
			expression = append(expression, ".*"...)
		case plain && c == '_':
			expression = append(expression, '.')
		case plain && (c == '.' || c == '^' || c == '$'):
			expression = append(expression, '\\', c)
		default:
			expression = append(expression, c)
		}
	}
	return literal(pattern, string(expression))
}
