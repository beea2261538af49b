package api

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	importCommandBytes = 1 << 20
	maxImportLineBytes = 4 * document.MaxBytes // leaves room for white space
)

// Import stores JSON Lines in order. It reads and validates one command while the one before it commits, and
// submits it only then, so nothing after a failure is stored unless the mode says so. It fails only if it
// can try no line at all.
func (s *Service) Import(ctx context.Context, name Name, body io.Reader, mode bulk.Mode) (result bulk.Result, err error) {
	defer s.metrics.Import.Done(time.Now(), &err)
	c, err := s.Target(ctx, name)
	if err != nil {
		return result, err
	}
	if !s.shares.imports.take(1, maxImports) {
		return result, errBusy("running %d imports", maxImports)
	}
	defer s.shares.imports.give(1)
	lines := &lineBatcher{input: bufio.NewReaderSize(body, 256<<10), kind: docstore.Ensure}
	write := docstore.Write{Mode: docstore.UntilFailure, OmitBodies: true}
	if mode.Upsert {
		lines.kind = docstore.Upsert
	}
	if mode.KeepGoing {
		write.Mode = docstore.Independent
	}

	var committing *importBatch
	for {
		var batch *importBatch
		var command []byte
		if batch, write.Operations, err = lines.next(); batch != nil {
			command, err = s.allowedWriteCommand(ctx, c, write)
		}
		if committing != nil {
			if failure := committing.tally(ctx, &result); failure != nil {
				err = failure
			} else if len(result.Failures) > 0 && !mode.KeepGoing || len(result.Failures) >= bulk.MaxFailures {
				return result, nil
			}
		}
		switch {
		case errors.Is(err, io.EOF):
			result.Lines = lines.count
			return result, nil
		case err != nil && result.Lines == 0:
			return result, err
		case err != nil:
			result.Stopped = new(bulk.FailureOf(result.Lines+1, err))
			return result, nil
		}
		committing = batch
		s.raft.Submit(command, batch.finish)
	}
}

// importBatch is the lines of one command.
type importBatch struct {
	lines   []int // of each operation
	done    chan struct{}
	outcome *docstore.Outcome
	err     error
}

func (b *importBatch) finish(result any, err error) {
	b.outcome, b.err = outcomeOf(result, err)
	close(b.done)
}

// tally waits for the command and adds its outcome to the result.
func (b *importBatch) tally(ctx context.Context, result *bulk.Result) error {
	select {
	case <-b.done:
	case <-ctx.Done():
		return fault.New(fault.OutcomeUnknown, "the request ended while its lines were being stored")
	}
	if b.err != nil {
		return b.err
	}
	for i := range b.outcome.Results {
		switch r := &b.outcome.Results[i]; {
		case errors.Is(r.Err, fault.Aborted):
			return nil
		case r.Err != nil:
			result.Failures = append(result.Failures, bulk.FailureOf(b.lines[i], r.Err))
		case r.Status == docstore.Created:
			result.Created++
		case r.Status == docstore.Replaced:
			result.Replaced++
		default:
			result.Unchanged++
		}
		result.Lines = b.lines[i]
	}
	return nil
}

// lineBatcher cuts a body into operations.
type lineBatcher struct {
	input *bufio.Reader
	kind  docstore.OperationKind
	count int   // of the lines read
	err   error // what ended the body

	text       []byte
	operations []docstore.Operation
}

// next returns a batch with its operations, which are valid until the next call, or else an error: io.EOF at the end.
func (l *lineBatcher) next() (*importBatch, []docstore.Operation, error) {
	batch := &importBatch{done: make(chan struct{})}
	l.text, l.operations = l.text[:0], l.operations[:0]
	for l.err == nil && len(l.text) < importCommandBytes && len(l.operations) < docstore.MaxBulkOperations {
		if line := l.readLine(); line != nil {
			l.operations = append(l.operations, docstore.Operation{Kind: l.kind, Body: line})
			batch.lines = append(batch.lines, l.count)
		}
	}
	if len(l.operations) == 0 {
		return nil, nil, l.err
	}
	return batch, l.operations, nil
}

// readLine appends the next line to text and returns it, unless it is blank or cut short.
func (l *lineBatcher) readLine() []byte {
	start := len(l.text)
	for {
		part, err := l.input.ReadSlice('\n')
		l.text = append(l.text, part...)
		line := l.text[start:]
		switch {
		case len(line) > maxImportLineBytes:
			l.err = fault.New(fault.TooLarge, "line %d is too long: the body must be JSON Lines, and a document may have at most 2 MB", l.count+1)
			return nil
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && !errors.Is(err, io.EOF):
			l.err = fault.New(fault.Invalid, "the request's body did not arrive whole: %v", err)
			return nil
		case len(line) > 0:
			l.count++
		}
		if l.err = err; len(bytes.TrimSpace(line)) == 0 {
			l.text = l.text[:start]
			return nil
		}
		return line
	}
}
