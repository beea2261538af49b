package dialect

import (
	"fmt"
	"strings"
)

// Name quotes an identifier. Spark has no escapes within one, so Print refuses a statement with "${" in a name.
func Name(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// String quotes a string. Whatever could end it, escape in it or start a variable is written as its code point.
func String(text string) string {
	var quoted strings.Builder
	quoted.WriteByte('\'')
	for _, r := range text {
		if r < ' ' || strings.ContainsRune(`'"\$`+"`", r) {
			fmt.Fprintf(&quoted, `\u%04X`, r)
		} else {
			quoted.WriteRune(r)
		}
	}
	return quoted.String() + "'"
}
