package sdks

import (
	"encoding/json"
	"time"
)

// Request is a line of a driver's standard input. The container's partition key is the id.
type Request struct {
	Operation string          `json:"operation"` // read, upsert or query
	ID        string          `json:"id,omitempty"`
	Document  json.RawMessage `json:"document,omitempty"`
	Query     string          `json:"query,omitempty"`
	PageSize  int             `json:"pageSize,omitempty"`
}

// Answer is a line of a driver's standard output. A driver that fails says why on standard error, and exits.
type Answer struct {
	Took      time.Duration     `json:"nanoseconds"` // within the SDK
	Documents []json.RawMessage `json:"documents"`   // as the SDK returned them, from all pages
}
