package query

import (
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
)

// EachBatch visits the batches that are left. It returns the first error of the result or of visit.
func (r *Result) EachBatch(visit func(arrow.RecordBatch) error) error {
	for {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(batch)
		}
		if err != nil {
			return err
		}
	}
}
