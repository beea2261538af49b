package query

import (
	"context"
	"slices"

	"github.com/freshetdb/freshet/analytical"
)

// Origin tells an engine that keeps what it has read which container a Relation shows the present of.
type Origin struct {
	Container uint64
	Name      string
	Position  uint64 // in its feed
	// Reread returns some columns of the container as it is by then, with all its files, which last until release.
	// It may be called after the statement has ended.
	Reread func(ctx context.Context, columns []string) (_ *Relation, release func(), _ error)
}

// Forgetter is an Engine that keeps some of what it has read.
type Forgetter interface {
	Forget()
	// Retain frees the disk that it takes for any container that keep rejects.
	Retain(keep func(container uint64) bool)
}

func (r *Runner) originOf(c analytical.Container) *Origin {
	id := c.ID
	return &Origin{Container: id, Name: c.String(), Position: c.Position, Reread: func(ctx context.Context, columns []string) (*Relation, func(), error) {
		point, err := r.tables.Begin(ctx)
		if err != nil {
			return nil, nil, err
		}
		relation, err := wholeRelation(ctx, point, id, columns)
		if err != nil {
			point.Close()
		}
		return relation, point.Close, err
	}}
}

func wholeRelation(ctx context.Context, point *analytical.Point, id uint64, columns []string) (*Relation, error) {
	snapshot, err := point.Snapshot(ctx, id, analytical.At{}, columns)
	if err != nil {
		return nil, err
	}
	relation := &Relation{}
	for _, column := range snapshot.Layout.Fields {
		if slices.Contains(columns, column.Name) {
			relation.Columns = append(relation.Columns, column)
		}
	}
	for _, file := range snapshot.Files {
		path, err := file.Path(ctx)
		if err != nil {
			return nil, err
		}
		relation.Files = append(relation.Files, fileAt(path, file))
	}
	return relation, nil
}

func fileAt(path string, file analytical.File) File {
	return File{ID: file.ID(), Path: path, Layout: file.Layout, Rows: file.Rows, Deleted: file.Deleted}
}

// Retain has the engine free the disk that it takes for any container that keep rejects.
func (r *Runner) Retain(keep func(container uint64) bool) {
	if engine, ok := r.config.Engine.(Forgetter); ok {
		engine.Retain(keep)
	}
}
