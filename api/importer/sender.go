package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/api/importer/records"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	retryDelay = 100 * time.Millisecond
	// outageLimit is long enough for an election or a quick restart.
	outageLimit = 10 * time.Second
)

// sender is the half of an import that stores chunks and reports bad records.
type sender struct {
	destination
	options Options
	inputs  []*input
	ledger  *ledger
	rejects *rejects
	summary Summary
}

func (s *sender) drain(ctx context.Context, from *reader) error {
	for {
		c, err := from.queue.take(ctx)
		if err != nil {
			return err
		}
		if err := s.send(ctx, c); err != nil {
			return err
		}
		switch {
		case c.last && c.err != nil:
			return c.err
		case c.last && s.summary.Rejected > 0:
			return nil
		case c.last:
			return s.prepare(ctx) // an empty array or a lone header is a whole, empty import
		}
		from.queue.release(c)
		if in := from.queue.current.Load(); in != nil {
			progress := Progress{Summary: s.summary, File: in.name}
			if size := in.size.Load(); size > 0 {
				progress.Fraction = float64(in.consumed.Load()) / float64(size)
			}
			s.options.Progress(progress)
		}
	}
}

// send settles every entry of a chunk, asking again for those that a busy or absent server left.
func (s *sender) send(ctx context.Context, c *chunk) error {
	if len(c.body) > 0 {
		if err := s.prepare(ctx); err != nil {
			return err
		}
	}
	mode := bulk.Mode{Upsert: s.options.Upsert, KeepGoing: s.rejects != nil}
	var outage time.Time
	for next := 0; ; {
		var result bulk.Result
		var failure, err error
		if start, _ := c.starts(next); start < len(c.body) {
			// An interrupt must not cost the answer, which alone tells what is stored.
			result, failure = s.target.Import(context.WithoutCancel(ctx), c.body[start:], mode)
		}
		if result.Stopped != nil {
			failure = fault.New(wire.Kind(result.Stopped.Status), "%s", result.Stopped.Message)
		}
		if result.Lines > 0 {
			outage, s.summary.Uncertain = time.Time{}, 0
		}
		if next, err = s.settle(c, next, result); err != nil || next == len(c.entries) {
			return err
		}
		if failure == nil {
			continue
		}
		_, disconnected := errors.AsType[*url.Error](failure)
		lost := disconnected || errors.Is(failure, fault.OutcomeUnknown)
		if lost {
			s.summary.Uncertain = len(c.entries) - next
		}
		if lost || errors.Is(failure, fault.Unavailable) {
			if outage = cmp.Or(outage, time.Now()); time.Since(outage) > outageLimit {
				return fmt.Errorf("%w\nThe same command goes on from here without making duplicates", failure)
			}
		} else if !errors.Is(failure, fault.Overloaded) {
			return failure
		}
		select {
		case <-time.After(cmp.Or(fault.From(failure).RetryAfter, retryDelay)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// settle goes through the entries that a result covers, from next on, and returns the first that it does not.
func (s *sender) settle(c *chunk, next int, result bulk.Result) (int, error) {
	s.summary.Add(result.Counts)
	for line := 0; next < len(c.entries); next++ {
		e := &c.entries[next]
		var err error
		if e.problem != "" {
			err = s.reject(c, next, e.problem)
		} else if line++; line > result.Lines {
			break
		} else if len(result.Failures) > 0 && result.Failures[0].Line == line {
			err = s.rejectFailure(c, next, result.Failures[0])
			result.Failures = result.Failures[1:]
		} else if e.identity != 0 && !s.options.Upsert {
			err = s.ledger.add(e.identity, e.place)
		}
		if err != nil {
			return next, err
		}
	}
	return next, nil
}

func (s *sender) rejectFailure(c *chunk, i int, failure bulk.Failure) error {
	if failure.Status != http.StatusConflict || s.options.Upsert || strings.HasPrefix(failure.Message, document.UniqueKeyViolation) {
		return s.reject(c, i, failure.Message)
	}
	first, repeated, err := s.ledger.find(c.entries[i].identity)
	if err != nil {
		return err
	}
	if !repeated {
		return s.reject(c, i, failure.Message+"\nThe stored document differs from this record: add --upsert to replace it, or --new-ids --upsert to store every record beside what is there")
	}
	start, _ := c.starts(i)
	id := new(records.Parser).Record(0, c.body[start:c.entries[i].bodyEnd-1]).Object.Get("id")
	return s.reject(c, i, fmt.Sprintf("the id %s is also that of a different record, at %s", id, s.describe(first))+s.waysOut())
}

// waysOut lists the flags that give two records with one id each an identity.
func (s *sender) waysOut() string {
	// The records stored so far would stay beside their copies, which have another identity.
	afresh, advice := "", "For all but --upsert, import under another name, or add --recreate, which first deletes all that the container holds"
	if s.created {
		afresh, advice = " --recreate", "--recreate first deletes the container that this run made"
	}
	ways := "\nRun the import again with one of:" +
		"\n  --new-ids" + afresh + ": keep every record under a generated id, with its own id in original_id" +
		"\n  --id FIELD" + afresh + ": take the id from a field that is unique"
	if slices.Equal(s.keyPaths, []string{"/id"}) {
		ways += "\n  --partition-key /PATH" + afresh + ": if ids are unique only within a partition key, as in an export from Cosmos DB"
	}
	return ways + "\n  --upsert: let the later record replace the earlier\n" + advice
}

func (s *sender) describe(at place) string {
	name := s.inputs[at.input].name
	if at.line == 0 {
		return fmt.Sprintf("%s: row %d", name, at.number)
	}
	if at.line == at.number {
		return fmt.Sprintf("%s: line %d", name, at.line)
	}
	return fmt.Sprintf("%s: line %d (record %d)", name, at.line, at.number)
}

// reject sets a bad record aside, or returns it as the error that ends the import. The reason's first line is
// the cause, and any others are advice.
func (s *sender) reject(c *chunk, i int, reason string) error {
	e := &c.entries[i]
	if s.rejects == nil {
		return fault.New(fault.Invalid, "%s: %s\nTo set bad records aside and go on, add --rejects FILE", s.describe(e.place), reason)
	}
	if s.summary.Rejected++; s.summary.Rejected == 1 {
		s.options.Note(fmt.Sprintf("first rejected: %s: %s", s.describe(e.place), reason))
	}
	_, start := c.starts(i)
	cause, _, _ := strings.Cut(reason, "\n")
	return s.rejects.write(s.inputs[e.input].name, e, cause, c.originals[start:e.originalEnd])
}
