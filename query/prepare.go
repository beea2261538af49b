package query

import (
	"context"

	"github.com/freshetdb/freshet/analytical"
)

func (r *Runner) newInputs(request Request) *inputs {
	return &inputs{Runner: r, database: request.Caller.Database}
}

func (in *inputs) prepare(ctx context.Context, engine Engine, request Request, params Params, _ bool) (Statement, error) {
	statement, err := engine.Prepare(ctx, request.SQL, params)
	if err != nil {
		return nil, in.suggestContainer(ctx, err)
	}
	return statement, nil
}

// dependencies returns the containers that a resolved statement reads, and whether they alone decide its result.
func (in *inputs) dependencies(context.Context, Statement) (reads []analytical.Container, cacheable bool) {
	return nil, false
}

// catalogVersion changes with every definition of a view or an external table.
func (in *inputs) catalogVersion(context.Context) (uint64, error) { return 0, nil }
