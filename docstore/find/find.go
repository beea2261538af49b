package find

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/secondary"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	maxPlannings = 8
	maxHeavy     = 4 // queries that may hold Options.WholeBytes at once
)

// ErrBehind says that the token comes from a node that had applied more than this one has.
var ErrBehind error = fault.New(fault.Unavailable, "this node has not yet applied what the query's earlier pages saw; try again")

// Options set the limits. The zero value gives the defaults.
type Options struct {
	// After PageTime (4 s) a page ends early, if the query can go on from there. After MaxTime (45 s) it is refused.
	PageTime, MaxTime time.Duration
	// IndexWait (5 s) is how long a page waits for the indexes that it has asked for.
	IndexWait time.Duration
	// WholeBytes (64 MiB) bounds the rows that DISTINCT or GROUP BY hold, and what is remembered between pages.
	WholeBytes int
	// Few (128) documents are read without looking for a better plan.
	Few int64
	// Rather than read more than LongScan (100,000) documents while its index is being built, a page ends empty.
	LongScan int64
	// Scan makes every query read the whole container.
	Scan bool
}

// Finder runs the queries of one node.
type Finder struct {
	store   *docstore.Store
	options Options
	heavy   *semaphore.Weighted
	memos   memos
}

// New returns a Finder, whose methods may run concurrently.
func New(store *docstore.Store, options Options) *Finder {
	options.PageTime, options.MaxTime = cmp.Or(options.PageTime, 4*time.Second), cmp.Or(options.MaxTime, 45*time.Second)
	options.IndexWait, options.LongScan = cmp.Or(options.IndexWait, 5*time.Second), cmp.Or(options.LongScan, 100_000)
	options.WholeBytes, options.Few = cmp.Or(options.WholeBytes, 64<<20), cmp.Or(options.Few, 128)
	return &Finder{store: store, options: options, heavy: semaphore.NewWeighted(maxHeavy)}
}

// Request asks for one page.
type Request struct {
	Text         string
	Parameters   []dql.Parameter
	Scope        docstore.Scope
	Continuation string // from the page before
	Limit        int    // below 1 for docstore.DefaultPageItems
}

// Page is a part of a query's rows. It may be short or empty, and yet have a continuation.
type Page struct {
	Rows         []json.RawMessage // which the caller must not change
	Continuation string            // empty on the last page
	Metrics
}

// Metrics say what a page took.
type Metrics struct {
	Read, ReadBytes int64 // documents
	Matched         int64 // those of them that passed the filter
	Indexes         []secondary.Spec
	Compile, Plan   time.Duration // Plan includes the wait for indexes
	Total           time.Duration
}

// Find returns a page of a query's rows.
func (f *Finder) Find(ctx context.Context, c *docstore.Container, request Request) (Page, error) {
	started := time.Now()
	query, err := dql.Compile(request.Text, request.Parameters, c.Definition.Query)
	if err != nil {
		return Page{}, err
	}
	from, err := decodeToken(c, &request)
	if err != nil {
		return Page{}, err
	}
	if request.Limit < 1 {
		request.Limit = docstore.DefaultPageItems
	}
	limited, cancel := context.WithTimeout(ctx, f.options.MaxTime)
	defer cancel()
	compiled := time.Now()
	page, err := f.plannedPage(limited, c.ID, query, &request, from)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		err = fault.New(fault.Invalid, "the query was stopped after %v, since it must read all its documents before it gives a row: "+
			"narrow it with a filter on an indexed path, or run it as SQL over the columns (POST /sql)", f.options.MaxTime)
	}
	page.Compile, page.Total = compiled.Sub(started), time.Since(started)
	return page, err
}

// plannedPage plans again as long as that gains indexes, and runs the last plan.
func (f *Finder) plannedPage(ctx context.Context, containerID uint64, query *dql.Query, request *Request, from token) (Page, error) {
	started := time.Now()
	building := false
	for round := 1; ; round++ {
		reader, err := f.store.OpenReader(containerID)
		if err != nil {
			return Page{}, err
		}
		e := &execution{Finder: f, ctx: ctx, query: query, request: request, reader: reader, token: from, building: building}
		page, wanted, err := e.attempt(started, !building && round < maxPlannings)
		if len(wanted) > 0 {
			building = f.build(ctx, containerID, wanted, f.options.IndexWait-time.Since(started))
		} else if !errors.Is(err, secondary.ErrLost) || round == 2*maxPlannings {
			return page, err
		}
	}
}

// build reports whether the indexes are still being built. It has no error, since a query runs without them too.
func (f *Finder) build(ctx context.Context, containerID uint64, specs []secondary.Spec, wait time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return errors.Is(f.store.BuildIndexes(ctx, containerID, specs), context.DeadlineExceeded)
}

// execution is one attempt at a page.
type execution struct {
	*Finder
	ctx     context.Context
	query   *dql.Query
	request *Request
	reader  *docstore.Reader
	token   token // where the page starts, and then how far it has come

	building bool // the page has waited for indexes as long as it may

	run      *dql.Run
	plan     plan
	metrics  Metrics
	deadline time.Time // at which the page ends early
	buffers  buffers
	hasTurn  bool // among the heavy queries
}

// attempt returns a page or, if it may wait, the indexes that are worth waiting for.
func (e *execution) attempt(started time.Time, mayWait bool) (_ Page, wanted []secondary.Spec, err error) {
	defer e.reader.Close()
	if e.request.Continuation == "" {
		e.token = token{position: e.reader.Position, now: e.reader.Now, definition: e.reader.Container.Version, seed: rand.Uint64()}
	} else if e.token.position > e.reader.Position {
		return Page{}, nil, ErrBehind
	} else if e.token.definition != e.reader.Container.Version && (e.whole() || e.ordered() && e.query.Configured) {
		return Page{}, nil, fault.New(fault.Gone, "the container's definition has changed since the query's first page; start it again without the continuation")
	}
	if e.rowsLeft() <= 0 {
		return Page{}, nil, nil
	}
	if err := e.makePlan(); err != nil {
		return Page{}, nil, err
	}
	if len(e.plan.wanted) > 0 && e.plan.worthWaiting && mayWait {
		return Page{}, e.plan.wanted, nil
	}
	if len(e.plan.wanted) > 0 {
		e.build(e.ctx, e.reader.Container.ID, e.plan.wanted, 0)
	}
	e.metrics.Plan, e.deadline = time.Since(started), time.Now().Add(e.options.PageTime)
	e.run = e.query.Start(e.ctx, dql.Env{Now: e.token.now, Seed: e.token.seed})
	nextRows := e.placedRows
	if e.whole() {
		nextRows = e.wholeRows
	} else if e.building && e.plan.worthWaiting && e.plan.selection.size > e.options.LongScan {
		// A scan would slow the build, and not overtake it.
		nextRows = func() ([]json.RawMessage, bool, error) { return nil, true, nil }
	}
	rows, more, err := nextRows()
	if err != nil {
		return Page{}, nil, err
	}
	page := Page{Rows: rows, Metrics: e.metrics}
	if e.token.delivered += int64(len(rows)); more && e.rowsLeft() > 0 {
		page.Continuation = e.token.encode(e.reader.Container, e.request)
	}
	return page, nil, nil
}

// whole reports whether a row can depend on several documents, or on none.
func (e *execution) whole() bool { return e.query.Grouped || e.query.Distinct || e.query.NoFrom }

// counts reports whether the store's own index answers the query.
func (e *execution) counts() bool { return e.query.OnlyCounts && !e.options.Scan }

func (e *execution) ordered() bool { return len(e.query.OrderBy) > 0 }

// rowsLeft is what TOP or LIMIT still allow.
func (e *execution) rowsLeft() int64 {
	if e.query.Limit < 0 {
		return math.MaxInt64
	}
	return e.query.Limit - e.token.delivered
}

func (e *execution) pageRows() int64 { return min(int64(e.request.Limit), e.rowsLeft(), math.MaxInt32) }

func (e *execution) toSkip() int64 { return max(e.query.Offset-e.token.skipped, 0) }

func errHistoryGone() error {
	return fault.New(fault.Gone, "the query's next page depends on versions of documents that have since been purged, or have "+
		"left the feed's retention (changeFeedPolicy); start the query again without the continuation")
}
