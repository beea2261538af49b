package encode

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
)

// JSON writes {"columns":[...],"rows":[[...]],"stats":{...}}. After an error, "error" stands in place of "stats" and
// the closing brace is missing.
func JSON(w io.Writer, result *query.Result) error {
	columns, err := json.Marshal(result.Columns())
	if err != nil {
		return err
	}
	separator := "["
	buffer, err := writeRows(w, []byte(`{"columns":`+string(columns)+`,"rows":[`), result, jsonValue, func(dst []byte, cells []appender, row int) []byte {
		dst, separator = append(dst, separator...), ",["
		return append(appendJoined(dst, cells, row), ']')
	})
	var stats []byte
	if err == nil {
		stats, err = json.Marshal(result.Stats())
	}
	if err == nil {
		buffer = append(append(append(buffer, `],"stats":`...), stats...), "}\n"...)
	} else {
		failure := fault.From(err)
		buffer = appendString(append(buffer, `],"error":{"code":`...), errorCode(failure.Kind))
		buffer = append(appendString(append(buffer, `,"message":`...), failure.Message), '}')
	}
	_, writeErr := w.Write(buffer)
	return cmp.Or(err, writeErr)
}

// errorCode is the code that the same fault has as the body of an HTTP error.
func errorCode(kind fault.Kind) string {
	switch kind {
	case fault.Invalid:
		return "BadRequest"
	case fault.Unavailable:
		return "ServiceUnavailable"
	}
	return "InternalServerError"
}

// appendString quotes valid UTF-8. The standard encoder cannot append, and allocates for each value.
func appendString(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	plain := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, plain = append(dst, text[plain:i]...), i+1
		if short := strings.IndexByte("\"\\\n\r\t", c); short >= 0 {
			dst = append(dst, '\\', `"\nrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(dst, text[plain:]...), '"')
}
