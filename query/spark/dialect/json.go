package dialect

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// Spark would drop the space that starts a key.
	plainPath   = regexp.MustCompile(`^\$(\.[^.\["*\s][^.\["*]*|\[\d+\])*$`)
	elementPath = regexp.MustCompile(`^(?s)(.*)\[(\d+)\]$`)
)

// toJSON is a cast to JSON. Spark's to_json takes no scalars, so the value goes through it within a list.
const toJSON = "CASE WHEN typeof(%[1]s) = 'string' THEN CAST(%[1]s AS STRING) WHEN %[1]s IS NOT NULL " +
	"THEN regexp_extract(to_json(array(%[1]s), map('ignoreNullFields', 'false')), '(?s)^.(.*).$') END"

// jsonText prints document->>path.
func (p *printer) jsonText(document, path node) string {
	text, spelled := p.expression(document), p.jsonPath(path)
	found := "get_json_object(" + text + ", " + String(spelled) + ")"
	element := elementPath.FindStringSubmatch(spelled)
	if element == nil {
		return found
	}
	// Of an element, get_json_object gives the same text for null as for "null".
	return p.fill("CASE WHEN %[1]s = 'null' THEN get(from_json(get_json_object(%[2]s, %[3]s), 'ARRAY<STRING>'), %[4]s) ELSE %[1]s END",
		found, text, String(element[1]), element[2])
}

// jsonPath refuses the paths to which Spark would answer NULL because it cannot read them.
func (p *printer) jsonPath(n node) string {
	path, isText := p.textOf(n)
	if index, err := strconv.ParseUint(n.Child("literal").Text("text"), 10, 31); err == nil && !isText {
		return "$[" + strconv.FormatUint(index, 10) + "]"
	}
	if isText && !strings.HasPrefix(path, "$") && !strings.ContainsAny(path, ".[/") {
		path = "$." + path
	}
	if !plainPath.MatchString(path) {
		p.refuse(n, "on Spark, ->> takes a key or a path such as '$.items[0].sku'; get_json_object takes more")
	}
	return path
}
