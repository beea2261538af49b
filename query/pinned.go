package query

import (
	"context"
	"errors"
)

// Aligner brings containers' Delta tables to one point of the log, and returns their versions there.
type Aligner interface {
	Align(ctx context.Context, containerIDs []uint64) (map[uint64]int64, error)
}

func (in *inputs) pin(context.Context, []*Table) ([]*Relation, error) {
	return nil, errors.ErrUnsupported
}
