// Package bulk holds the messages of the import endpoint, which its server and its clients share.
package bulk

import (
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// MaxFailures bounds an answer: the server reads no further once it has this many.
const MaxFailures = 50_000

// The query parameters that set a Mode.
const (
	ParamUpsert    = "upsert"
	ParamKeepGoing = "keepGoing"
)

// Mode says how a body of JSON Lines is stored.
type Mode struct {
	Upsert    bool // replace a stored document that differs, instead of failing
	KeepGoing bool // go on after a line that fails
}

// Counts say what became of the documents that are now stored.
type Counts struct {
	Created   int64 `json:"created"`
	Replaced  int64 `json:"replaced"`
	Unchanged int64 `json:"unchanged"` // an identical document was there
}

// Stored is the sum of the counts.
func (c Counts) Stored() int64 { return c.Created + c.Replaced + c.Unchanged }

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Created += other.Created
	c.Replaced += other.Replaced
	c.Unchanged += other.Unchanged
}

// Result covers the first Lines lines of a request: each is stored, blank or among the Failures.
type Result struct {
	Lines int `json:"lines"`
	Counts
	Failures []Failure `json:"failures,omitempty"`
	// Stopped is set when the next line could not be tried for a cause that lies in no document.
	Stopped *Failure `json:"stopped,omitempty"`
}

// Failure is why a line was not stored.
type Failure struct {
	Line   int `json:"line"` // from 1
	Status int `json:"status"`
	wire.Error
}

// FailureOf describes the error of a line.
func FailureOf(line int, err error) Failure {
	described := fault.From(err)
	status, code := wire.StatusOf(described.Kind)
	return Failure{Line: line, Status: status, Error: wire.Error{Code: code, Message: described.Message}}
}
