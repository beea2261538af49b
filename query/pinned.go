package query

import (
	"context"
	"slices"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/schema"
)

// Aligner brings containers' Delta tables to one point of the log, and returns their versions there.
type Aligner interface {
	Align(ctx context.Context, containerIDs []uint64) (analytical.Versions, error)
}

// LakeTable is a version of a Delta table.
type LakeTable struct {
	Location string
	Version  int64
}

// pinning gathers the containers of a statement for a LakeEngine. Their columns are those of the versions that it
// will read, which are chosen together once all are known.
type pinning struct {
	reads     []containerRead
	relations []*Relation
}

func (p *pinning) add(c analytical.Container, table *Table) *Relation {
	p.reads, p.relations = append(p.reads, containerRead{c, table}), append(p.relations, &Relation{})
	return p.relations[len(p.relations)-1]
}

// pin is resolve for a LakeEngine.
func (in *inputs) pin(ctx context.Context, tables []*Table) ([]*Relation, error) {
	in.pinning = &pinning{}
	relations, err := in.resolve(ctx, tables)
	if err != nil {
		return nil, err
	}
	var present []uint64
	for _, read := range in.pinning.reads {
		if read.table.At == (analytical.At{}) {
			present = append(present, read.container.ID)
		}
	}
	var versions analytical.Versions
	if present != nil {
		if versions, err = in.config.Aligner.Align(ctx, present); err != nil {
			return nil, err
		}
	}
	for i, read := range in.pinning.reads {
		if err := in.hold(ctx, read, versions[read.container.ID], in.pinning.relations[i]); err != nil {
			return nil, err
		}
	}
	return relations, nil
}

func (in *inputs) hold(ctx context.Context, read containerRead, version int64, relation *Relation) (err error) {
	if read.table.At != (analytical.At{}) {
		if version, err = in.point.VersionAt(ctx, read.container.ID, read.table.At); err != nil {
			return err
		}
	}
	held, err := in.point.Hold(ctx, read.container.ID, version)
	if err != nil {
		return err
	}
	relation.Columns = slices.DeleteFunc(columnsOf(held.Layout, read.table), func(column *schema.Field) bool {
		return read.table.Use.Field(column.Name) == nil
	})
	if version != analytical.NoVersion {
		relation.Lake = &LakeTable{Location: held.Location, Version: version}
	}
	in.read = append(in.read, read)
	in.stats.FilesRead += held.Files
	in.stats.BytesRead += held.Bytes
	return nil
}
