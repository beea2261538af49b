package table

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/freshetdb/freshet/api/importer/records"
)

var (
	groupedNumber = regexp.MustCompile(`^-?(\d+|[1-9]\d{0,2}(,\d{3})+|[1-9]\d{0,2}(['’\x{a0}\x{202f}]\d{3})+)(\.\d+)?$`)
	commaNumber   = regexp.MustCompile(`^-?((\d+|[1-9]\d{0,2}(\.\d{3})+|[1-9]\d{0,2}(['’\x{a0}\x{202f}]\d{3})+)(,\d+)?|[1-9]\d{0,2}( \d{3})+,\d+|\d(,\d+)?[eE][-+]\d+)$`)
	isoDate       = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
	localDate     = regexp.MustCompile(`^(\d\d?)[./-](\d\d?)[./-](\d{4})(?: (.+))?$`)
)

// convert returns the JSON for a cell under a reading, if the cell allows it.
func convert(r reading, cell []byte) ([]byte, bool) {
	switch r {
	case asBoolean:
		for _, word := range []string{"true", "false"} {
			if len(cell) == len(word) && strings.EqualFold(string(cell), word) {
				return []byte(word), true
			}
		}
	case asGrouped:
		return ungroup(cell, groupedNumber, '.')
	case asComma:
		return ungroup(cell, commaNumber, ',')
	case asDayFirst, asMonthFirst:
		return convertDate(r, cell)
	}
	return cell, r == asNumber && plainNumber(cell)
}

func ungroup(cell []byte, pattern *regexp.Regexp, decimalMark rune) ([]byte, bool) {
	if (decimalMark == '.' || isInteger(cell)) && plainNumber(cell) {
		return cell, true
	}
	if !pattern.Match(cell) {
		return nil, false
	}
	number := bytes.Map(func(r rune) rune {
		switch {
		case r == decimalMark:
			return '.'
		case strings.ContainsRune("0123456789eE+-", r):
			return r
		}
		return -1
	}, cell)
	return number, plainNumber(number)
}

func convertDate(order reading, cell []byte) ([]byte, bool) {
	parts := localDate.FindStringSubmatch(string(cell))
	if parts == nil {
		return nil, false
	}
	layout := "2 1 2006"
	if order == asMonthFirst {
		layout = "1 2 2006"
	}
	date, err := time.Parse(layout, strings.Join(parts[1:4], " "))
	if err != nil {
		return nil, false
	}
	if parts[4] == "" {
		return []byte(date.Format(`"2006-01-02"`)), true
	}
	for _, layout := range []string{"15:04", "15:04:05", "3:04 PM", "3:04:05 PM"} {
		if clock, err := time.Parse(layout, strings.ToUpper(parts[4])); err == nil {
			return []byte(date.Format(`"2006-01-02T`) + clock.Format(`15:04:05.999999999"`)), true
		}
	}
	return nil, false
}

func isInteger(number []byte) bool {
	for _, c := range bytes.TrimPrefix(number, []byte("-")) {
		if c-'0' > 9 {
			return false
		}
	}
	return true
}

// plainNumber reports whether a cell can stand in JSON as it is and is not rather a code: 007, 1e5 and
// integers beyond 64 bits are codes.
func plainNumber(cell []byte) bool {
	if !records.IsNumber(cell) {
		return false
	}
	if isInteger(cell) {
		if len(cell) < 19 {
			return true
		}
		_, err := strconv.ParseInt(string(cell), 10, 64)
		return err == nil
	}
	return bytes.ContainsAny(cell[1:], ".+-")
}
