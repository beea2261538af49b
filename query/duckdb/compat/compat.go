package compat

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/freshetdb/freshet/query/catalog"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

const (
	catalogName, schemaName = "memory", "freshet#pg"
	// Schema holds the macros.
	Schema = catalogName + `."` + schemaName + `"`
	// numericScale is that of a numeric without a precision, as macros.sql spells it.
	numericScale = 18
)

//go:embed macros.sql
var macros string

// Definitions returns the statements that make the macros.
func Definitions() string {
	var names, oids strings.Builder
	for _, t := range catalog.Types() {
		fmt.Fprintf(&names, " WHEN %d THEN %s WHEN %d THEN %s", t.OID, sqltext.String(t.Spelled), t.ArrayOID, sqltext.String(t.Spelled+"[]"))
		fmt.Fprintf(&oids, " WHEN %s THEN %d WHEN %s THEN %[2]d", sqltext.String(t.Name), t.OID, sqltext.String(t.Spelled))
	}
	return "CREATE SCHEMA " + Schema + ";" + strings.NewReplacer(
		"@", Schema+".", "{type names}", names.String(), "{type oids}", oids.String(),
		"{plain name}", sqltext.String(catalog.PlainName), "{keywords}", sqltext.String(" "+catalog.Keywords+" "),
	).Replace(macros)
}

// Defines reports whether a function's qualified name is that of a macro.
func Defines(path []string) bool {
	return len(path) == 3 && path[0] == catalogName && path[1] == schemaName && strings.Contains(macros, "CREATE MACRO @"+path[2]+"(")
}

// IsUnconstrained reports whether a type is the one that stands for a numeric without a precision, or is computed from it.
func IsUnconstrained(engineType string) bool {
	var scale int
	_, err := fmt.Sscanf(engineType, "DECIMAL(38,%d)", &scale)
	return err == nil && scale >= numericScale
}

// BlobText spells bytes as the engine reads them.
func BlobText(bytes []byte) string {
	const digits = "0123456789ABCDEF"
	text := make([]byte, 0, 4*len(bytes))
	for _, b := range bytes {
		text = append(text, '\\', 'x', digits[b>>4], digits[b&15])
	}
	return string(text)
}
