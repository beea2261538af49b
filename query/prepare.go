package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/analytical"
)

func (r *Runner) newInputs(request Request) *inputs {
	in := &inputs{Runner: r, caller: request.Caller, database: request.Caller.Database, unmetered: request.Unmetered}
	if !strings.EqualFold(request.TimeZone, "UTC") {
		in.timeZone = request.TimeZone
	}
	return in
}

func (in *inputs) prepare(ctx context.Context, engine Engine, request Request, params Params, describing bool) (Statement, error) {
	scope := Scope{Database: cmp.Or(request.DefaultDatabase, in.database), TimeZone: in.timeZone, Describing: describing, Lookup: in.lookup}
	statement, err := engine.Prepare(ctx, request.SQL, params, scope)
	if err != nil {
		return nil, in.suggestContainer(ctx, err)
	}
	in.starter, _ = statement.(Starter)
	definer, ok := statement.(Definer)
	if !ok || definer.Definition() == nil {
		return statement, nil
	}
	command, err := in.newCommand(ctx, statement, definer)
	if err != nil {
		statement.Close()
		return nil, err
	}
	return command, nil
}

func (in *inputs) sees(database string) bool {
	return in.database == "" || strings.EqualFold(in.database, database)
}

// definitions is the catalog as of the query's point or a little later, whoever the caller is.
func (in *inputs) definitions(ctx context.Context) (_ *Definitions, err error) {
	if in.known != nil {
		return in.known, nil
	}
	if _, err := in.containers(ctx); err != nil {
		return nil, err
	}
	known := &Definitions{}
	if in.config.Catalog != nil {
		if known, err = in.config.Catalog.Current(); err != nil {
			return nil, err
		}
	}
	in.known = known
	return known, nil
}

// isContainer needs the query's point.
func (in *inputs) isContainer(database, name string) bool {
	return slices.ContainsFunc(in.point.Containers(), func(c analytical.Container) bool {
		return strings.EqualFold(c.Name, name) && strings.EqualFold(c.Database, database)
	})
}

// lookup prefers a container, should one have been made at the same moment as a definition of its name.
func (in *inputs) lookup(ctx context.Context, database, name string) (*Definition, error) {
	// Some system views answer when no barrier can be had.
	if _, isSystem := in.findSystemView(&Table{Database: database, Container: name}); isSystem {
		return &Definition{Kind: KindContainer}, nil
	}
	known, err := in.definitions(ctx)
	if err != nil || !in.sees(database) {
		return nil, err
	}
	if in.isContainer(database, name) {
		return &Definition{Kind: KindContainer}, nil
	}
	if i := known.Index(database, name); i >= 0 {
		return &known.All[i], nil
	}
	return nil, nil
}

// dependencies returns the containers that a resolved statement reads, and whether they and the catalog alone decide its result.
func (in *inputs) dependencies(ctx context.Context, statement Statement) (reads []analytical.Container, cacheable bool) {
	if checked, ok := statement.(interface{ Deterministic() bool }); !ok || !checked.Deterministic() {
		return nil, false
	}
	for _, table := range statement.Tables() {
		if _, isSystem := in.findSystemView(table); isSystem || table.External != nil || table.At != (analytical.At{}) {
			return nil, false
		}
		c, err := in.find(ctx, table)
		if err != nil {
			return nil, false
		}
		reads = append(reads, c)
	}
	return reads, true
}

// catalogVersion changes with every definition of a view or an external table.
func (in *inputs) catalogVersion(ctx context.Context) (uint64, error) {
	known, err := in.definitions(ctx)
	if err != nil {
		return 0, err
	}
	return known.Version, nil
}
