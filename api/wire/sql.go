package wire

import "encoding/json"

// The media types in which POST /sql can answer.
const (
	MediaJSON  = "application/json"
	MediaCSV   = "text/csv"
	MediaArrow = "application/vnd.apache.arrow.stream"
)

// SQLRequest is the body of POST /sql.
type SQLRequest struct {
	SQL    string          `json:"sql"`
	Params json.RawMessage `json:"params,omitempty"` // an array or an object
	Engine string          `json:"engine,omitempty"`
}

// Column describes one column of a SQL result.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}
