// Package shellword writes text into the commands that messages suggest.
package shellword

import (
	"regexp"
	"strings"
)

var plain = regexp.MustCompile(`^[\pL\pN_@./+=:-]+$`)

// Quote makes text one word of a POSIX shell, in quotes only if it needs them.
func Quote(text string) string {
	if plain.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
