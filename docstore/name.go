package docstore

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/freshetdb/freshet/internal/fault"
)

const (
	maxNameLength    = 255
	reservedDatabase = "sys"
)

// checkName says why a database or a container, which is the noun, cannot have this name.
func checkName(noun, name string) error {
	var problem string
	switch {
	case name == "":
		return fault.New(fault.Invalid, `a %s needs a name, as in {"id": "orders"}`, noun)
	case !utf8.ValidString(name):
		problem = "is not UTF-8"
	case utf8.RuneCountInString(name) > maxNameLength:
		problem = fmt.Sprintf("is longer than %d characters", maxNameLength)
	case strings.ContainsAny(name, `/\?#`):
		problem = `holds one of / \ ? #`
	case strings.ContainsFunc(name, unicode.IsControl):
		problem = "holds a control character"
	case name == "." || name == "..":
		problem = "would mean a folder in a path"
	case strings.HasSuffix(name, " "):
		problem = "ends with a space"
	default:
		return nil
	}
	return fault.New(fault.Invalid, "the %s name %.300q %s; choose another", noun, name, problem)
}

// fold gives the same text for names that SQL or a file system may take for one another.
func fold(name string) string { return norm.NFD.String(cases.Fold().String(norm.NFD.String(name))) }

func checkFree(noun, name string, taken []string) error {
	if slices.Contains(taken, name) {
		return fault.New(fault.Conflict, "the %s %q already exists", noun, name)
	}
	if twin, ok := findTwin(name, taken); ok {
		return fault.New(fault.Conflict, "the %s %q differs from the existing %q only in case, which SQL and the lake ignore; use that one or choose another name", noun, name, twin)
	}
	return nil
}

func findTwin(name string, names []string) (string, bool) {
	folded := fold(name)
	for _, other := range names {
		if fold(other) == folded {
			return other, true
		}
	}
	return "", false
}

// suggest tells someone who asked for a missing name what there is.
func suggest(name string, names []string) string {
	const shown = 8
	if len(names) == 0 {
		return "there is none yet, so create it first"
	}
	if twin, ok := findTwin(name, names); ok {
		return fmt.Sprintf("did you mean %q? Names are case-sensitive", twin)
	}
	at, _ := slices.BinarySearch(names, name)
	first := max(0, min(at-shown/2, len(names)-shown))
	text := "there are: " + strings.Join(names[first:min(first+shown, len(names))], ", ")
	if len(names) > shown {
		text += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return text
}
