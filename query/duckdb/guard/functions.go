package guard

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/nearby"
)

// functionList names, in order, the scalar, aggregate and window functions, operators and macros that compute from
// their arguments alone. It leaves out whatever reads settings or the catalog, parses SQL, sleeps, keeps state, or
// takes bytes for the engine's internal structures.
//
//go:embed functions.txt
var functionList string

var functions = strings.Fields(functionList)

// AllowsFunction reports whether a statement may call the function with this lower-case name.
func AllowsFunction(name string) bool {
	_, found := slices.BinarySearch(functions, name)
	return found
}

func unknownFunction(name string) string {
	return fmt.Sprintf("the function %s does not exist or is not available%s", name,
		nearby.Hint(name, functions, "; functions that reach files, settings or the environment are refused"))
}
