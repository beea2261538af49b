package encode

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/jsontext"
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
		buffer = jsontext.AppendString(append(buffer, `],"error":{"code":`...), errorCode(failure.Kind))
		buffer = append(jsontext.AppendString(append(buffer, `,"message":`...), failure.Message), '}')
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
