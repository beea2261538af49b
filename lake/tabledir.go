package lake

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxNameBytes    = 255 // of a folder, on common file systems
	keptPrefixBytes = 200 // of a name that is longer
)

// TableDir returns the folder, relative to the lake, of a container's table. Different names give different
// folders, always two levels deep. Ordinary names stay as they are; in others, a byte that a file system, URL, glob
// or engine would misread becomes "!" and two hex digits. Percent signs would be decoded by some engines.
func TableDir(database, container string) string {
	return folderName(database) + "/" + folderName(container)
}

func folderName(name string) string {
	if name == "" {
		return "!"
	}
	// Some file systems take the composed and the decomposed spelling of a name for one.
	composed := norm.NFC.IsNormalString(name)
	var b strings.Builder
	for i := 0; i < len(name); {
		r, size := utf8.DecodeRuneInString(name[i:])
		edge := i == 0 && strings.ContainsRune("._ ", r) || i+size == len(name) && strings.ContainsRune(". ", r)
		if isPlain(r) && !edge && (composed || r < utf8.RuneSelf) {
			b.WriteRune(r)
		} else {
			for _, c := range []byte(name[i : i+size]) {
				fmt.Fprintf(&b, "!%02X", c)
			}
		}
		i += size
	}
	if b.Len() <= maxNameBytes {
		return b.String()
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s!!%x", strings.ToValidUTF8(b.String()[:keptPrefixBytes], ""), sum[:16])
}

func isPlain(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -_.()", r)
	}
	return r != utf8.RuneError && unicode.IsPrint(r)
}
