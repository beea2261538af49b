package query

import (
	"context"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/query/external"
)

// DefaultDatabase is where a name without a database goes unless the request says otherwise.
// It holds views and external tables whether or not a database of that name exists.
const DefaultDatabase = "public"

// Kind says what a name in a database stands for.
type Kind string

// The kinds.
const (
	KindContainer Kind = "container"
	KindView      Kind = "view"
	KindExternal  Kind = "external table"
)

// Definition is a view or an external table. It is stored as JSON.
type Definition struct {
	Database string   `json:"database"`
	Name     string   `json:"name"`
	Kind     Kind     `json:"kind"`
	Columns  []Column `json:"columns"` // when it was made

	// SQL is a view's query, in which names without a database go to DefaultDatabase.
	SQL             string `json:"sql,omitempty"`
	DefaultDatabase string `json:"defaultDatabase,omitempty"`

	Files *external.Spec `json:"files,omitempty"`
}

// Definitions is the catalog at one moment.
type Definitions struct {
	Version   uint64 // differs whenever All or Databases do
	Databases []string
	All       []Definition
}

// Index finds a definition, ignoring case. It returns -1 if there is none.
func (d *Definitions) Index(database, name string) int {
	return slices.IndexFunc(d.All, func(known Definition) bool {
		return strings.EqualFold(known.Name, name) && strings.EqualFold(known.Database, database)
	})
}

// Catalog keeps the definitions. Those of a database go when it is dropped. It may be used concurrently.
type Catalog interface {
	// Current returns what this node has applied. The caller must not change it.
	Current() (*Definitions, error)
	// Update changes All atomically. change may be called again if another update came first.
	Update(ctx context.Context, change func(*Definitions) error) error
}

// Command is CREATE or DROP of a Definition, whose Columns are not known yet.
type Command struct {
	Definition
	Drop     bool
	Replace  bool
	Optional bool // IF EXISTS or IF NOT EXISTS
	Writes   bool // the statement's query gives the rows of new files
}

// Tag names the kind of statement.
func (c *Command) Tag() string {
	if c.Drop {
		return "DROP " + strings.ToUpper(string(c.Kind))
	}
	return "CREATE " + strings.ToUpper(string(c.Kind))
}

// Definer is a Statement that may be a Command. Its methods stand in place of Execute.
type Definer interface {
	// Definition returns nil for a query.
	Definition() *Command
	// Bind returns the columns of the Command's query, and runs nothing.
	Bind(relations []*Relation) ([]Column, error)
	// Export writes the result of the Command's query to a local file, to be published under name.
	Export(relations []*Relation, name string) (*Export, error)
}

// Export is a result in a local file, which lasts until its Statement is closed.
type Export struct {
	Path    string
	Rows    int64
	Columns []Column
	Spec    external.Spec // reads the file back
}
