package dialect

import (
	"regexp"
	"slices"
)

var fraction = regexp.MustCompile(`^\s*[-+]?(?:\d*\.\d*[1-9]\d*(?:[eE][-+]?\d+)?|\d[\d.]*[eE]-\d+)\s*$`)

// quoted keeps the engine from rounding a fraction in quotes, or in a parameter without a type, to the type of other.
func (t *translator) quoted(value, other *node) *node {
	constant, digits := value.bare(), ""
	switch kind := other.bare().Kind; {
	case !value.operand || !other.operand || other.textual || other.expands || kind == String || kind == Parameter:
	case constant.Kind == String:
		digits = constant.Value()
	case constant.Kind == Parameter:
		digits = t.session.UntypedParam(constant.number())
	}
	if !fraction.MatchString(digits) {
		return value
	}
	return fill(value, "@quoted(CAST($1 AS VARCHAR), $2)", constant, other)
}

// comparisons applies quoted to the operands of comparisons, BETWEEN and IN.
func (t *translator) comparisons(ns nodes) {
	for i, n := range ns {
		subject := ns.at(i - 1)
		if subject.Is("not") {
			subject = ns.at(i - 2)
		}
		switch right := ns.at(i + 1); {
		case !subject.operand || !right.operand:
		case n.Is("=", "<>", "!=", "<", "<=", ">", ">="):
			ns[i-1], ns[i+1] = t.quoted(ns[i-1], right), t.quoted(right, subject)
		case n.Is("between") && ns.at(i+3).operand:
			ns[i+1], ns[i+3] = t.quoted(right, subject), t.quoted(ns[i+3], subject)
		case n.Is("in") && nodes(right.parts).at(0).Is("(") && !right.inner().at(0).startsQuery():
			ns[i+1] = operand(t.allQuoted(right.parts, subject)...)
		}
	}
}

func (t *translator) allQuoted(values nodes, other *node) nodes {
	values = slices.Clone(values)
	for i, value := range values {
		values[i] = t.quoted(value, other)
	}
	return values
}

// integer prepares a value for a cast to an integer type.
func (t *translator) integer(at, value *node) *node {
	switch constant := value.bare(); {
	case value.quotient:
		return roundedQuotient(at, value)
	case constant.Kind == String && fraction.MatchString(constant.Value()):
		return t.refuse(constant, invalidText, "invalid input syntax for an integer: "+constant.Text+"; cast it to numeric first")
	case constant.Kind == Parameter && fraction.MatchString(t.session.UntypedParam(constant.number())):
		return t.refuse(constant, invalidText, "the parameter "+constant.Text+" is not an integer; cast it to numeric first")
	case constant.Kind >= String || value.expands:
		return value
	}
	return fill(at, "@whole($1)", value)
}

// roundedQuotient rounds a half away from zero, or to even where PostgreSQL too would have divided doubles.
func roundedQuotient(at, value *node) *node {
	if divided := value.bare().divided; divided != nil {
		return fill(at, "CASE WHEN typeof($2 * $3) IN ('FLOAT', 'DOUBLE') THEN @round_even($1) ELSE round(@widened($1)) END", value, divided[0], divided[1])
	}
	return fill(at, "@round_numeric($1)", value)
}

// settled makes a whole quotient of decimals exact, for a function that cuts off the fraction.
func settled(value *node) *node {
	if divided := value.bare().divided; divided != nil {
		return fill(value, "@settled($1, $2 % $3)", value, divided[0], divided[1])
	}
	return value
}

// asText spells a value as PostgreSQL does, where the engine would pad a number with zeros.
func (t *translator) asText(value *node) *node {
	if value.textual || !t.isTyped(value) {
		return value
	}
	return fill(value, "@text($1)", value)
}

// isTyped reports whether a macro may ask for a value's type: it is one column, and no constant that adapts to its place.
func (t *translator) isTyped(value *node) bool {
	switch constant := value.bare(); constant.Kind {
	case String, Number:
		return false
	case Parameter:
		return t.session.IsTypedParam(constant.number())
	}
	return !value.expands && !value.isNull()
}
