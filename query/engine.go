package query

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/external"
)

// Engine runs SQL. It may be used concurrently.
type Engine interface {
	// Prepare accepts one query or Command, or refuses it with fault.Invalid before anything has run.
	// The statement lives within ctx.
	Prepare(ctx context.Context, sql string, params Params, scope Scope) (Statement, error)
}

// Scope is what a statement's meaning depends on besides its text. The zero value knows no views.
type Scope struct {
	// Database is that of a name without one; DefaultDatabase if empty.
	Database string
	// TimeZone is an IANA name; UTC if empty.
	TimeZone string
	// Describing is set when the statement will not run, and its parameters may have no values.
	Describing bool
	// Lookup returns what a name stands for with the caller's rights, or nil. Of a container it gives only the Kind.
	Lookup func(ctx context.Context, database, name string) (*Definition, error)
}

// Statement is an accepted statement. It belongs to one goroutine.
type Statement interface {
	// Tables lists all that the statement reads, through views too, but not those views.
	Tables() []*Table
	// Execute starts the statement, given a Relation for each of Tables. It is called at most once.
	Execute(relations []*Relation) ([]Column, *arrow.Schema, error)
	// Next returns a batch that the caller must release, or io.EOF.
	Next() (arrow.RecordBatch, error)
	// Close stops the statement. After it the engine reads none of its files.
	Close()
}

// ValueError marks an error of a statement that another type of a column could have caused.
type ValueError struct{ Fault *fault.Error }

func (e ValueError) Error() string { return e.Fault.Error() }

// Unwrap returns the fault.
func (e ValueError) Unwrap() error { return e.Fault }

// UnknownTableError marks the refusal of a table that is not named as db.container.
type UnknownTableError struct {
	Name string
	Err  error
}

func (e UnknownTableError) Error() string { return e.Err.Error() }

// Unwrap returns the refusal.
func (e UnknownTableError) Unwrap() error { return e.Err }

// Column describes a column of a result.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"` // as SQL spells it
}

// Relation is the content of a Table: Files, Rows, Misfits, External or Lake.
type Relation struct {
	// Columns are the top-level columns that the statement may touch.
	Columns []*schema.Field
	// Names are those of all its top-level columns, for suggestions.
	Names []string
	// Unwritten is set for a container that has had no document, so that any column may yet come.
	Unwritten bool

	Files []File
	// Skipped are the container's other files, with no Path. None of their rows passes the Conditions.
	Skipped []File
	// Origin is nil unless Files and Skipped are the present of a container's table.
	Origin *Origin
	// Conditions may be applied to Files, each of which stores their columns. The statement applies them anyway.
	Conditions []Condition
	// Rows holds a value for each of Columns: nil, a bool, a string, an integer, a float64 or a time.Time.
	Rows [][]any
	// Misfits make up sys.misfits.
	Misfits []MisfitSource
	// External stands alone: the engine finds its columns.
	External *external.Set
	// Lake stands in place of Files for a LakeEngine.
	Lake *LakeTable
}

// File is a Parquet file of a Relation. It may lack columns and nested fields, which are then NULL.
type File struct {
	ID      string // as analytical.File gives it
	Path    string
	Layout  *schema.Layout
	Rows    int64           // deleted ones too
	Deleted *roaring.Bitmap // row numbers; nil if none
}

// LiveRows counts the rows that are not deleted.
func (f File) LiveRows() int64 {
	if f.Deleted == nil {
		return f.Rows
	}
	return f.Rows - int64(f.Deleted.GetCardinality()) //nolint:gosec // at most Rows
}

// LiveRows counts the rows of some files that are not deleted.
func LiveRows(files []File) (rows int64) {
	for _, file := range files {
		rows += file.LiveRows()
	}
	return rows
}

// MisfitSource is a container with pins. Its Relation has the columns id, _seq, _ts and _misfits.
type MisfitSource struct {
	Database, Container string
	Relation            *Relation
}

const jsonKey = "freshet:json"

// MarkJSON marks a string field of a result as holding JSON text.
func MarkJSON(field arrow.Field) arrow.Field {
	field.Metadata = arrow.NewMetadata([]string{jsonKey}, []string{"true"})
	return field
}

// IsJSON reports whether MarkJSON marked field.
func IsJSON(field arrow.Field) bool { return field.Metadata.FindKey(jsonKey) >= 0 }
