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
	// ParamTypes has the SQL types of Params, in their order. A parameter without one takes the type of its JSON value.
	ParamTypes []string `json:"paramTypes,omitempty"`
	// Database holds the tables that are named without one.
	Database string `json:"database,omitempty"`
	TimeZone string `json:"timeZone,omitempty"`
	// TimeoutMs shortens the node's time limit.
	TimeoutMs int64 `json:"timeoutMs,omitempty"`
	NoCache   bool  `json:"noCache,omitempty"`
	// Via names the protocol, for sys.queries.
	Via string `json:"-"`
}

// Column describes one column of a SQL result.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// BudgetChange is the body of PATCH /budget. Limits are in bytes: 0 lifts one, and one that is absent stays as it is.
type BudgetChange struct {
	Query *int64 `json:"query,omitempty"`
	Day   *int64 `json:"day,omitempty"`
	Week  *int64 `json:"week,omitempty"`
	Month *int64 `json:"month,omitempty"`
}
