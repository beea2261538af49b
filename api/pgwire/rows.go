package pgwire

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
	"github.com/freshetdb/freshet/api/pgwire/values"
	"github.com/freshetdb/freshet/query"
)

// rows is a running query. It holds one batch at a time.
type rows struct {
	result      *query.Result
	ctx         context.Context //nolint:containedctx // the query lives within it
	cancel      context.CancelCauseFunc
	translation *dialect.Translation
	fields      []pgproto3.FieldDescription
	zone        *time.Location

	batch arrow.RecordBatch
	next  int // the first row of batch that has not been sent
	ended bool
}

func (r *rows) close() {
	r.batch, r.ended = nil, true
	r.cancel(nil)
	r.result.Close()
}

// sendRows sends at most limit rows, or all if that is zero, in the formats that a portal asks for.
func (c *connection) sendRows(r *rows, p *portal, limit int64) (sent int64, err error) {
	defer c.cancellable(r.cancel)()
	formats, err := expandFormats(p.formats, len(r.fields))
	if err != nil {
		return 0, err
	}
	for !r.ended && (limit == 0 || sent < limit) {
		if r.batch == nil || r.next == int(r.batch.NumRows()) {
			r.next = 0
			if r.batch, err = r.result.Next(); errors.Is(err, io.EOF) {
				r.close()
			} else if err != nil {
				return sent, statementError(err, r.translation)
			}
			continue
		}
		if r.ctx.Err() != nil {
			return sent, context.Cause(r.ctx)
		}
		count := r.batch.NumRows() - int64(r.next)
		if limit > 0 {
			count = min(count, limit-sent)
		}
		if !p.command.discards {
			if err := c.sendBatch(r, formats, int(count)); err != nil {
				return sent, err
			}
		}
		r.next, sent = r.next+int(count), sent+count
	}
	return sent, nil
}

func (c *connection) sendBatch(r *rows, formats []int16, count int) error {
	encoder, err := values.NewEncoder(r.batch, r.fields, formats, r.zone)
	if err != nil {
		return err
	}
	for row := r.next; row < r.next+count; row++ {
		if c.output = encoder.AppendRow(c.output, row); len(c.output) >= flushSize {
			if err := c.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}
