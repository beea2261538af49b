package external

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

const (
	maxLocationBytes = 1024
	anyFolders       = "**"
	wildcards        = "*?"
)

// pattern is the parts of a location. It stands for the files that it matches, and those below the folders that it matches.
type pattern []string

func parsePattern(location string) (pattern, error) {
	parts := slices.DeleteFunc(strings.Split(location, "/"), func(part string) bool { return part == "" || part == "." })
	switch {
	case len(location) > maxLocationBytes:
		return nil, fault.New(fault.Invalid, "the location has %d bytes and the limit is %d", len(location), maxLocationBytes)
	case slices.Contains(parts, "..") || strings.HasPrefix(location, "/") || lake.IsURL(location):
		return nil, fault.New(fault.Invalid, `the location %q must be a path within its DATA_SOURCE: no URL, no leading "/" and no ".."`, location)
	case strings.ContainsRune(location, '\\') || strings.ContainsFunc(location, unicode.IsControl):
		return nil, fault.New(fault.Invalid, `the location %q has a backslash or a control character; separate folders with "/"`, location)
	}
	return parts, nil
}

// fixed counts the leading parts that have no wildcard.
func (p pattern) fixed() int {
	if i := slices.IndexFunc(p, func(part string) bool { return strings.ContainsAny(part, wildcards) }); i >= 0 {
		return i
	}
	return len(p)
}

// prefix starts every name that the pattern stands for.
func (p pattern) prefix() string {
	joined := strings.Join(p, "/")
	if i := strings.IndexAny(joined, wildcards); i >= 0 {
		return joined[:i]
	}
	return joined
}

// relation is what a name is to a pattern.
type relation uint8

const (
	unrelated relation = iota
	above              // as a folder, it may hold a match
	below              // it lies in a folder that matches, or only ** matches it
	matching
)

func (p pattern) relate(name string) relation {
	// reached[i] is set when the parts so far can be matched by p[:i].
	reached, isBelow, isNamed := make([]bool, len(p)+1), false, false
	reached[0] = true
	skipEmpty := func() {
		for i, part := range p {
			reached[i+1] = reached[i+1] || reached[i] && part == anyFolders
		}
	}
	for part := range strings.SplitSeq(name, "/") {
		skipEmpty()
		isBelow = (isBelow || reached[len(p)]) && !isHidden(part)
		next := make([]bool, len(reached))
		for i, wanted := range p {
			switch {
			case !reached[i]:
			case wanted == anyFolders:
				next[i] = next[i] || !isHidden(part)
			default:
				next[i+1] = matches(wanted, part)
			}
		}
		reached, isNamed = next, next[len(p)]
	}
	switch {
	case isNamed:
		return matching
	case isBelow:
		return below
	case slices.Contains(reached, true):
		return above
	}
	return unrelated
}

func matches(wanted, part string) bool {
	matched, _ := path.Match(strings.ReplaceAll(wanted, "[", `\[`), part) // without brackets it cannot be malformed
	return matched && (!isHidden(part) || isHidden(wanted))
}

// isHidden is true of what other programs keep beside their data, such as _SUCCESS and files being written.
func isHidden(part string) bool {
	return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") && !strings.Contains(part, "=")
}
