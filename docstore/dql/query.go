package dql

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/syntax"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
)

// The steps allowed for one document, before those for its size. A patch's condition holds up every write behind it,
// and gets fewer.
const (
	maxSteps          = 50_000_000
	maxConditionSteps = 500_000
	stepsPerByte      = 2
	maxConditionBytes = 32 << 10

	compileStepsPerByte = 16
)

// Parameter gives a value to a name that starts with @. No Value is undefined.
type Parameter struct {
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}

// Query is a compiled query. Its fields are for reading only.
type Query struct {
	SelectValue  bool
	Distinct     bool
	Grouped      bool // rows are made from many documents: use Run.Groups, not Run.Rows
	NoFrom       bool // it reads no container: evaluate it once, for the empty Document
	OneRow       bool // a document gives at most one row
	OnlyCounts   bool // it is Grouped, and needs nothing but the number of documents: see Groups.SetCount
	Configured   bool // its rows depend on the Settings
	Offset       int64
	Limit        int64 // or TOP; -1 for none
	OrderBy      []Order
	Filter       Condition // holds for every document that adds to the result
	CompileSteps int64     // about what compiling it cost

	plan     *plan
	spanning *plan // the innermost subquery that needs all documents, if any
	slots    int
	sites    []uint8 // which arguments are constant at each call
	steps    int64
	planar   bool
}

// Order is one key of ORDER BY.
type Order struct {
	Path       docpath.Path // nil unless the key is the one value at a path of the stored document
	Descending bool
}

// Compile reads a query and binds its parameters. The settings may be nil.
func Compile(text string, parameters []Parameter, settings *Settings) (*Query, error) {
	tree, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	c := newCompiler(text, settings, maxSteps)
	if c.parameters, err = bind(parameters); err != nil {
		return nil, err
	}
	return c.finish(tree)
}

// CompileCondition reads the condition of a patch, such as "FROM c WHERE c.stock > 0", as a query that has a row if
// the condition holds. It refuses what might evaluate differently on another node.
func CompileCondition(text string) (*Query, error) {
	if len(text) > maxConditionBytes {
		return nil, fault.New(fault.Invalid, "the condition is %d bytes long, and the limit is %d", len(text), maxConditionBytes)
	}
	tree, err := syntax.ParseCondition(text)
	if err != nil {
		return nil, err
	}
	c := newCompiler(text, nil, maxConditionSteps)
	c.use = inCondition
	query, err := c.finish(tree)
	if err == nil && query.Grouped {
		return nil, fault.New(fault.Invalid, "a condition is about one document; start it with FROM c WHERE")
	}
	return query, err
}

// SelectsValue checks a query's syntax, and reports whether it is a SELECT VALUE.
func SelectsValue(text string) (bool, error) {
	tree, err := syntax.Parse(text)
	return err == nil && tree.Value, err
}

func bind(parameters []Parameter) (map[string]value.Value, error) {
	values := make(map[string]value.Value, len(parameters))
	for _, p := range parameters {
		if !strings.HasPrefix(p.Name, "@") {
			return nil, fault.New(fault.Invalid, "the name of the parameter %.40q must start with @", p.Name)
		}
		if _, taken := values[p.Name]; taken {
			return nil, fault.New(fault.Invalid, "the parameter %.40s is given twice", p.Name)
		}
		parsed, err := value.Parse(p.Value)
		if err != nil && len(p.Value) > 0 {
			return nil, fault.New(fault.Invalid, "the parameter %.40s is %v", p.Name, err)
		}
		values[p.Name] = parsed
	}
	return values, nil
}

func (c *compiler) finish(tree *syntax.Select) (_ *Query, err error) {
	defer work.Catch(&err)
	p := c.plan(tree, nil)
	q := c.query
	q.plan, q.Filter = p, p.filter
	q.SelectValue, q.Distinct, q.Offset, q.Limit = tree.Value, p.distinct, p.offset, p.limit
	q.Grouped = p.grouped || q.spanning != nil
	q.OneRow, q.OnlyCounts = p.oneRow, !q.NoFrom && p.onlyCounts()
	q.CompileSteps = c.folding.Steps() + compileStepsPerByte*int64(len(c.text))
	for _, key := range p.order {
		order := Order{Descending: key.descending}
		if len(key.path) > 0 && !key.path.HasArray() && !q.Grouped {
			order.Path = key.path
		}
		q.OrderBy = append(q.OrderBy, order)
	}
	return q, nil
}

// All evaluates the whole query over documents in memory, in their order where it has no ORDER BY.
func (q *Query) All(ctx context.Context, env Env, docs [][]byte) (rows []json.RawMessage, err error) {
	defer work.Catch(&err)
	if q.NoFrom {
		docs = [][]byte{nil}
	}
	r := q.Start(ctx, env)
	emit := func(row Row) bool {
		rows = append(rows, row.Value.AppendJSON(nil))
		return true
	}
	q.plan.arrange(r, func(yield func(Row) bool) {
		groups := r.Groups()
		for _, doc := range docs {
			if q.Grouped {
				groups.addDocument(Document{Body: doc})
			} else if r.begin(Document{Body: doc}); !q.plan.rows(r, yield) {
				return
			}
		}
		if q.Grouped {
			groups.finish(yield)
		}
	}, emit)
	return rows, nil
}
