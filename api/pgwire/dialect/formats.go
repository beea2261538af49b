package dialect

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var formatPiece = regexp.MustCompile(`(?s)%(?:(\d{1,4})\$)?(.?)|[^%]+`)

// format spells out PostgreSQL's format(). The engine's function of that name would leave %s as it stands.
func (t *translator) format(at, pattern *node, arguments nodes) *node {
	if pattern.Kind != String {
		return t.refuse(pattern, notSupported, "format needs a constant pattern")
	}
	pieces, next := nodes{literal(at, "")}, 0
	for _, match := range formatPiece.FindAllStringSubmatch(pattern.Value(), -1) {
		if position, err := strconv.Atoi(match[1]); err == nil {
			next = position - 1
		}
		template := map[string]string{"s": "@text($1)", "I": "@quote_ident($1)", "L": "coalesce(@quote_literal($1), 'NULL')"}[match[2]]
		switch {
		case match[0] == "%%" || match[0][0] != '%':
			pieces = append(pieces, literal(at, strings.TrimPrefix(match[0], "%")))
		case template == "" || next < 0 || next >= len(arguments):
			return t.refuse(pattern, notSupported, "format takes %s, %I, %L and %%, and needs an argument for each of the first three")
		default:
			pieces, next = append(pieces, fill(at, template, arguments[next])), next+1
		}
	}
	result := fill(at, "concat($1)", listOf(at, pieces))
	result.textual = true
	return result
}

// regexpMatch gives the groups of the first match, or the match if there are none. The engine's patterns are Go's.
func (t *translator) regexpMatch(at, value, pattern *node) *node {
	compiled, err := regexp.Compile(pattern.Value())
	if pattern.Kind != String || err != nil {
		return t.refuse(pattern, notSupported, "regexp_match needs a constant pattern in the syntax of RE2")
	}
	var groups nodes
	for group := min(1, compiled.NumSubexp()); group <= compiled.NumSubexp(); group++ {
		groups = append(groups, fill(at, "regexp_extract($1, $2, "+strconv.Itoa(group)+")", value, pattern))
	}
	return fill(at, "CASE WHEN regexp_matches($1, $2) THEN [$3] END", value, pattern, listOf(at, groups))
}

var timePiece = regexp.MustCompile(`(?s)"[^"]*"|(?:FM)?(?:Month|Mon|Day|Dy)|(?i:(?:FM)?(?:YYYY|IYYY|YY|MM|DDD|DD|HH24|HH12|HH|MI|SSSS|SS|MS|US|IW|ID))|AM|PM|.`)

// timeCodes gives the patterns of to_char as those of strftime.
var timeCodes = map[string]string{
	"YYYY": "%Y", "IYYY": "%G", "YY": "%y", "MM": "%m", "DDD": "%j", "DD": "%d", "HH24": "%H", "HH12": "%I", "HH": "%I", "MI": "%M", "SS": "%S",
	"MS": "%g", "US": "%f", "IW": "%V", "ID": "%u", "AM": "%p", "PM": "%p", "MON": "%b", "DY": "%a", "FMMON": "%b", "FMDY": "%a",
	"FMMONTH": "%B", "FMDAY": "%A", "FMMM": "%-m", "FMDD": "%-d", "FMHH24": "%-H", "FMHH12": "%-I", "FMHH": "%-I",
}

func (t *translator) timeFormat(at *node, function string, value, pattern *node) *node {
	if pattern.Kind != String {
		return t.refuse(pattern, notSupported, function+" needs a constant pattern")
	}
	var codes strings.Builder
	for _, piece := range timePiece.FindAllString(pattern.Value(), -1) {
		switch code := timeCodes[strings.ToUpper(piece)]; {
		case code != "":
			codes.WriteString(code)
		case piece[0] == '"' || strings.Contains(" -/:.,;_T()", piece):
			codes.WriteString(strings.ReplaceAll(strings.Trim(piece, `"`), "%", "%%"))
		default:
			return t.refuse(pattern, notSupported, fmt.Sprintf("%s does not support %q in a pattern; use FMMonth, FMDay, strftime or printf", function, piece))
		}
	}
	return fill(at, map[string]string{
		"to_char": "strftime($1, $2)", "to_date": "CAST(strptime($1, $2) AS DATE)", "to_timestamp": "CAST(strptime($1, $2) AS TIMESTAMPTZ)",
	}[function], value, literal(pattern, codes.String()))
}
