package encode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/freshetdb/freshet/query"
)

// CSV writes RFC 4180 text with a header. NULL is an empty field and the empty string is "". Structs, lists and maps
// are JSON. Text that a spreadsheet would run as a formula gets a leading apostrophe.
func CSV(w io.Writer, result *query.Result) error {
	var header []byte
	for i, column := range result.Columns() {
		if i > 0 {
			header = append(header, ',')
		}
		header = appendField(header, []byte(column.Name))
	}
	buffer, err := writeRows(w, append(header, "\r\n"...), result, csvField, func(dst []byte, cells []appender, row int) []byte {
		return append(appendJoined(dst, cells, row), "\r\n"...)
	})
	_, writeErr := w.Write(buffer)
	return cmp.Or(err, writeErr)
}

func csvField(field arrow.Field, values arrow.Array) (appender, error) {
	text, err := Text(field, values)
	if err != nil {
		return nil, err
	}
	isNull, numeric := NullTest(values), isNumeric(values)
	var scratch []byte
	return func(dst []byte, row int) []byte {
		switch {
		case isNull(row):
			return dst
		case numeric:
			return text(dst, row)
		}
		scratch = text(scratch[:0], row)
		return appendField(dst, scratch)
	}, nil
}

func appendField(dst, text []byte) []byte {
	formula := isFormula(text)
	if len(text) > 0 && !formula && !needsQuotes(text) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	if formula {
		dst = append(dst, '\'')
	}
	for _, c := range text {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

func needsQuotes(text []byte) bool {
	// Some spreadsheets split at semicolons and tabs, which would start a new cell inside the text.
	const special uint64 = 1<<'"' | 1<<',' | 1<<';' | 1<<'\t' | 1<<'\r' | 1<<'\n'
	for _, c := range text {
		if special>>c&1 != 0 {
			return true
		}
	}
	return false
}

func isFormula(text []byte) bool {
	if len(text) > 0 && (text[0] == '\t' || text[0] == '\r') {
		return true
	}
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return false
	}
	// Valid JSON that starts with a minus is a number.
	return text[0] == '=' || text[0] == '+' || text[0] == '@' || text[0] == '-' && !json.Valid(text)
}
