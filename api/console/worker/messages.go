package worker

import (
	"encoding/json"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/api/importer/table"
	"github.com/freshetdb/freshet/internal/fault"
)

// Options repeat members of importer.Options, so that a client can set none of those that name a path.
type Options struct {
	Format, Encoding, Records, ID string
	NewIDs, Upsert, SkipBad       bool
	CSV                           table.Options
}

// Job is one import.
type Job struct {
	Options
	File    string
	Scratch string // an empty folder
}

// Event tells how an import is going. The last one is done.
type Event struct {
	bulk.Counts
	Rejected int64    `json:"rejected"`
	Fraction float64  `json:"fraction"`
	Note     string   `json:"note,omitempty"`
	Done     bool     `json:"done,omitempty"`
	Error    string   `json:"error,omitempty"`
	Rejects  []Reject `json:"rejects,omitempty"`
}

// Reject is a record that was skipped.
type Reject struct {
	Position int64  `json:"position"`
	Reason   string `json:"reason"`
}

type verb uint8

const (
	verbReport verb = iota
	verbDefinition
	verbRead
	verbImport
)

// call is what the child asks. Each verb uses the members that its method has.
type call struct {
	Verb    verb
	Event   Event
	Key, ID string
	Lines   []byte
	Mode    bulk.Mode
}

type reply struct {
	Definition map[string]json.RawMessage
	Document   []byte
	Result     bulk.Result
	Failure    *fault.Error
}
