package query

import (
	"encoding/json"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/activity"
	"github.com/freshetdb/freshet/query/budget"
)

// Embedded names Config.Engine.
const Embedded = "embedded"

// Why a query was stopped or refused. Each is a fault.
var (
	ErrCancelled = activity.ErrCancelled
	ErrTimeLimit = activity.ErrTimeLimit
	ErrBudget    = budget.ErrExceeded
)

// ErrNoDescription is the answer of Describe for an engine that has no Describer.
var ErrNoDescription = fault.New(fault.Invalid, "this engine cannot describe a statement without running it")

// Caller is who asks.
type Caller struct {
	Name string
	// Database, if set, is the only one that exists for the caller.
	Database string
	MayWrite bool
	// Admin sees and cancels the queries of others.
	Admin bool
}

func (c Caller) viewer() activity.Viewer {
	return activity.Viewer{Key: c.Name, Database: c.Database, Admin: c.Admin}
}

// Request is one statement.
type Request struct {
	SQL string
	// Params is a JSON array for ? and $1, or an object for $name.
	Params json.RawMessage
	// ParamTypes has the SQL types of Params, in their order. A parameter without one takes the type of its JSON value.
	ParamTypes []string
	// DefaultDatabase holds the tables that are named without one.
	DefaultDatabase string
	// TimeZone is an IANA name, or empty for UTC.
	TimeZone string
	// Engine is empty, Embedded, or a name in Config.Engines.
	Engine string
	// Timeout shortens the time limit, if it is above zero.
	Timeout time.Duration
	NoCache bool

	Caller Caller
	// Allowed, if set, is asked before each batch whether the caller may still have it.
	Allowed func() error
	// Via names the protocol, for sys.queries.
	Via string
	// Unmetered is for the node's own statements, which no budget refuses.
	Unmetered bool
}

// Description is what a statement takes and gives.
type Description struct {
	// Params are named "1", "2" and so on, in that order, or else by their names.
	Params  []Column
	Columns []Column
	Schema  *arrow.Schema
}

// Describer is a Statement that can be described in place of Execute.
type Describer interface {
	// NeedsRows reports whether the columns depend on the data, as a PIVOT's may. Otherwise all tables are Described.
	NeedsRows() bool
	Describe(relations []*Relation) (*Description, error)
}

// Commander is a Statement that gives no rows. It takes effect in Execute.
type Commander interface {
	// Command returns the kind of statement, such as CREATE VIEW, and the number of rows that it wrote.
	Command() (tag string, rows int64)
}

// Planner is a Statement that may be a plain EXPLAIN, which processes no bytes.
type Planner interface {
	OnlyPlans() bool
}

// Starter is a Statement that can tell a failure to start from one that came of reading rows.
type Starter interface {
	Ran() bool
}

// LakeEngine is an Engine that reads Delta versions from the lake by itself, and not the files of this node.
type LakeEngine interface {
	Engine
	ReadsLake()
}
