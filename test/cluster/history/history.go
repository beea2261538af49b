// Package history is the record of a run under faults: what clients asked and were told, and what the cluster held
// at the end. Package traffic writes it, and package validate judges it.
package history

import (
	"time"

	"github.com/freshetdb/freshet/api/wire"
	feedvalidate "github.com/freshetdb/freshet/test/feed/validate"
)

// The traffic's containers.
const (
	Database  = "faults"
	Registers = "registers" // single documents, each write with a value of its own
	Accounts  = "accounts"  // between which batches move money
	Events    = "events"    // whose feed has subscribers
	Scratch   = "scratch"   // for faults to use
)

// The bank as it opens.
const (
	AccountCount   = 8
	OpeningBalance = 1000
)

// History is a whole run.
type History struct {
	Operations []Operation
	Transfers  []Transfer
	Audits     []Audit
	Events     feedvalidate.History
	// Surprises are errors that no fault excuses.
	Surprises []error

	// Feeds has, by container, the whole feed as each node gave it at the end.
	Feeds map[string][][]wire.FeedChange
	// Lake is the lake's folder, after a last flush.
	Lake string
}

// Span is when a request was sent and when its answer came, from the start of the run.
type Span struct{ Call, Return time.Duration }

// Outcome is what a client was told.
type Outcome string

// The outcomes.
const (
	Done     Outcome = "done"
	Missing  Outcome = "missing"
	Exists   Outcome = "exists"
	Mismatch Outcome = "mismatch"
	Refused  Outcome = "refused" // certainly not applied
	Unknown  Outcome = "unknown"
)

// Kind is what an operation does.
type Kind string

// The kinds.
const (
	Read   Kind = "read"
	Create Kind = "create"
	Upsert Kind = "upsert"
	Swap   Kind = "swap" // a replace with the etag of the value Expected
	Delete Kind = "delete"
)

// Operation is one request on a register.
type Operation struct {
	Span
	Client   int
	Kind     Kind
	Key      string
	Value    string // written or read
	Expected string
	Outcome  Outcome
}

// Register is a document of Registers.
type Register struct {
	ID    string `json:"id"`
	Value string `json:"value"`
}

// Account is a document of Accounts.
type Account struct {
	ID      string `json:"id"`
	Bank    string `json:"bank"`
	Balance int    `json:"balance"`
	Value   string `json:"value"` // the name of the transfer that wrote this version
}

// Transfer is a batch that rewrites two accounts.
type Transfer struct {
	Span
	Name    string
	Outcome Outcome
}

// Audit is a SQL query of all accounts.
type Audit struct {
	Span
	Accounts []Account
}
