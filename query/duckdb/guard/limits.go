package guard

import "github.com/freshetdb/freshet/internal/fault"

const (
	maxBytes    = 1 << 20
	maxBrackets = 200
	maxChain    = 1000
	maxSources  = 10000

	maxViewDepth = 32
	maxViews     = 500
)

// checkSize refuses what must not reach the parser, which is slow on deep brackets and long names, and
// builds chains of joins so long that walking them overflows its stack.
func checkSize(ts tokens) error {
	var inFrom [maxBrackets + 2]bool // by depth
	links, nameParts, wrappers := 0, 0, 0
	for i, t := range ts {
		if t.is(".") {
			nameParts++
		} else if !ts.at(i - 1).is(".") {
			nameParts = 0
		}
		if t.depth > maxBrackets || nameParts > maxBrackets || wrappers > maxChain {
			return TooDeep()
		}
		switch {
		case t.is("(", "[", "{"):
			inFrom[t.depth+1] = false
		case t.is("describe", "desc", "summarize", "show"):
			wrappers++ // these nest without brackets
		case t.is("from"):
			inFrom[t.depth] = true
		case t.is("select", "where", "order") && !ts.at(i-1).is("."):
			inFrom[t.depth] = false
		case t.is(",") && inFrom[t.depth], t.is("join", "union", "except", "intersect", "pivot", "unpivot"):
			links++
		}
	}
	if links > maxSources {
		return errTooManySources()
	}
	return nil
}

func errTooManySources() error {
	return fault.New(fault.Invalid, "the statement has more than %d queries and tables; pass long lists as a parameter or as VALUES", maxSources)
}

// TooDeep is the refusal of a statement that is nested too deeply.
func TooDeep() error {
	return fault.New(fault.Invalid, "the statement is nested too deeply (at most %d brackets or parts of a name, and %d operators or joins in a chain); "+
		"split it into simpler ones", maxBrackets, maxChain)
}
