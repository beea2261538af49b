package query

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/nearby"
	"github.com/freshetdb/freshet/query/external"
)

// inputs resolves the tables of one query.
type inputs struct {
	*Runner
	caller   Caller
	database string            // the only one that the query may see, if set
	timeZone string            // empty for UTC
	point    *analytical.Point // nil until a container is needed
	known    *Definitions      // nil until a definition is needed
	pinning  *pinning          // nil unless the engine reads the lake by itself
	sets     []*external.Set
	read     []containerRead
	stats    Stats
	starter  Starter // nil unless the statement is one

	unmetered bool
	examined  int64 // bytes of files that were read only for their columns
}

// containerRead is a table that turned out to be a container.
type containerRead struct {
	container analytical.Container
	table     *Table
}

func (in *inputs) close() {
	if in.point != nil {
		in.point.Close()
	}
	for _, set := range in.sets {
		set.Close()
	}
}

func (in *inputs) containers(ctx context.Context) ([]analytical.Container, error) {
	if in.point == nil {
		point, err := in.tables.Begin(ctx)
		if err != nil {
			return nil, err
		}
		in.point = point
	}
	all := in.point.Containers()
	if in.database != "" {
		all = slices.DeleteFunc(slices.Clone(all), func(c analytical.Container) bool { return c.Database != in.database })
	}
	return all, nil
}

func (in *inputs) resolve(ctx context.Context, tables []*Table) ([]*Relation, error) {
	relations := make([]*Relation, len(tables))
	for i, table := range tables {
		var err error
		if table.External != nil {
			relations[i], err = in.externalRelation(ctx, table)
		} else if view, ok := in.findSystemView(table); ok {
			relations[i], err = view.relation(ctx, in, table)
		} else {
			relations[i], err = in.containerRelation(ctx, table)
		}
		if err != nil && table.Within != "" {
			err = fmt.Errorf("in the view %s: %w", table.Within, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return relations, nil
}

func (in *inputs) find(ctx context.Context, table *Table) (analytical.Container, error) {
	all, err := in.containers(ctx)
	if err != nil {
		return analytical.Container{}, err
	}
	var found []analytical.Container
	for _, c := range all {
		if strings.EqualFold(c.Name, table.Container) && strings.EqualFold(c.Database, table.Database) ||
			table.Documents != "" && isNamed(c, table.Documents) {
			found = append(found, c)
		}
	}
	switch len(found) {
	case 0:
	case 1:
		return found[0], nil
	default:
		return found[0], fault.New(fault.Invalid, `%q could be more than one container; quote both parts, as in '"db"."container"'`, table.Name())
	}
	names := in.qualifiedNames(ctx)
	for _, view := range slices.Sorted(maps.Keys(in.system)) {
		names = append(names, systemDatabase+"."+view)
	}
	return analytical.Container{}, fault.New(fault.Invalid, "there is no container %q%s", table.Name(),
		nearby.Hint(table.Name(), names, "; SHOW TABLES lists the containers"))
}

// qualifiedNames serves suggestions, beside which the statement's own error matters more than any other.
func (in *inputs) qualifiedNames(ctx context.Context) (names []string) {
	all, _ := in.listTables(ctx)
	for _, table := range all {
		names = append(names, table.Database+"."+table.Name)
	}
	return names
}

// suggestContainer adds to the refusal of a table without a database the containers that it may stand for.
func (in *inputs) suggestContainer(ctx context.Context, err error) error {
	unknown, ok := errors.AsType[UnknownTableError](err)
	if !ok {
		return err
	}
	near := nearby.Names(unknown.Name, in.qualifiedNames(ctx))
	if len(near) == 0 {
		return err
	}
	return fault.New(fault.Invalid, "%v\nDid you mean %s?", err, strings.Join(near, " or "))
}

// isNamed reads the argument of documents(), in which either part may be quoted.
func isNamed(c analytical.Container, name string) bool {
	spellings := func(part string) [2]string { return [2]string{part, `"` + strings.ReplaceAll(part, `"`, `""`) + `"`} }
	for _, database := range spellings(c.Database) {
		for _, container := range spellings(c.Name) {
			if strings.EqualFold(database+"."+container, name) {
				return true
			}
		}
	}
	return false
}

func (in *inputs) containerRelation(ctx context.Context, table *Table) (*Relation, error) {
	c, err := in.find(ctx, table)
	if err != nil {
		return nil, err
	}
	if in.pinning != nil && !table.Described {
		return in.pinning.add(c, table), nil
	}
	layout, err := in.point.Layout(ctx, c.ID, table.At)
	if err != nil {
		return nil, err
	}
	if table.Documents == "" {
		in.read = append(in.read, containerRead{c, table})
	}
	relation, err := in.relation(ctx, c, table, columnsOf(layout, table))
	if err == nil && table.Documents == "" && table.At == (analytical.At{}) {
		relation.Origin = in.originOf(c)
	}
	return relation, err
}

// columnsOf returns the columns that a table shows of a container.
func columnsOf(layout *schema.Layout, table *Table) []*schema.Field {
	if table.Documents != "" {
		return named(layout, schema.IDColumn, schema.SeqColumn, schema.TimeColumn, schema.DocColumn)
	}
	return slices.DeleteFunc(slices.Clone(layout.Fields), func(column *schema.Field) bool {
		return column.Role == schema.RoleSeq || column.Role == schema.RoleDoc || column.Role == schema.RoleMisfits
	})
}

func named(layout *schema.Layout, names ...string) []*schema.Field {
	columns := make([]*schema.Field, len(names))
	for i, name := range names {
		columns[i] = layout.Field(name)
	}
	return columns
}

// relation gives a container the used ones among these columns, and the files that may hold a wanted row.
func (in *inputs) relation(ctx context.Context, c analytical.Container, table *Table, columns []*schema.Field) (*Relation, error) {
	relation, usedNames := &Relation{}, []string{}
	for _, column := range columns {
		relation.Names = append(relation.Names, column.Name)
		if table.Use.Field(column.Name) != nil {
			relation.Columns, usedNames = append(relation.Columns, column), append(usedNames, column.Name)
		}
	}
	relation.Unwritten = table.Documents == "" &&
		!slices.ContainsFunc(columns, func(column *schema.Field) bool { return column.Role == schema.Property && !column.Pinned })
	if table.Described {
		return relation, nil
	}
	snapshot, err := in.point.Snapshot(ctx, c.ID, table.At, usedNames)
	if err != nil {
		return nil, err
	}
	relation.Unwritten = relation.Unwritten && len(snapshot.Files) == 0
	relation.Conditions = in.conditionsOf(table.Filters, relation.Columns)
	used := usedPaths{}
	used.add("", relation.Columns, table.Use)
	for _, file := range snapshot.Files {
		path, err := in.pathIfNeeded(ctx, file, relation.Conditions)
		if err != nil {
			return nil, fmt.Errorf("read a file of %s: %w", c, err)
		}
		if path == "" {
			in.stats.FilesSkipped++
			in.stats.BytesSkipped += file.Bytes
			relation.Skipped = append(relation.Skipped, fileAt("", file))
			continue
		}
		bytes, err := in.footers.usedBytes(path, used)
		if err != nil {
			return nil, fmt.Errorf("read a file of %s: %w", c, err)
		}
		in.stats.FilesRead++
		in.stats.BytesRead += bytes
		relation.Files = append(relation.Files, fileAt(path, file))
	}
	return relation, nil
}

// pathIfNeeded returns "" for a file that its statistics or its Bloom filters rule out.
func (in *inputs) pathIfNeeded(ctx context.Context, file analytical.File, conditions []Condition) (string, error) {
	if slices.ContainsFunc(conditions, func(c Condition) bool { return c.excludes(file.Layout, file.Stats) }) {
		return "", nil
	}
	path, err := file.Path(ctx)
	if err != nil {
		return "", err
	}
	for _, condition := range conditions {
		if lacks, err := in.footers.lacks(path, condition); lacks || err != nil {
			return "", err
		}
	}
	return path, nil
}
