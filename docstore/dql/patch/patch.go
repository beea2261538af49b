// Package patch changes parts of a document, as the PATCH of Cosmos DB does.
//
// A patch splices the document's text, so whatever it does not touch keeps its place and its spelling. The result
// depends on the patch, the document and the dql.Env alone, which lets every node of a cluster apply it.
package patch

import (
	"context"
	"fmt"
	"strings"

	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/fault"
)

// MaxOperations is the most that one patch holds.
const MaxOperations = 10

// The limits of an Effort.
const (
	maxSteps   = 2_000_000 // no further condition is begun past them
	maxScanned = 32 * document.MaxBytes
)

// Effort counts the work of the patches of one request, since all other writes wait for them. It starts as the zero value.
type Effort struct {
	steps   int64 // of conditions
	scanned int   // bytes, to follow paths
}

// patch is a list of operations with an optional condition.
type patch struct {
	operations []operation
	condition  *dql.Query
}

type operation struct {
	name       string
	path, from pointer
	value      value.Value
}

// pointer is a JSON Pointer of at least one segment.
type pointer struct {
	text     string
	segments []string
}

func invalid(format string, args ...any) error { return fault.New(fault.Invalid, format, args...) }

// Check returns the error that a patch would give for any document.
func Check(body []byte) error {
	_, err := new(Effort).parse(body)
	return err
}

// parse reads {"operations": [...], "condition": "..."}, or the array alone.
func (e *Effort) parse(body []byte) (*patch, error) {
	whole, err := value.Parse(body)
	if err != nil {
		return nil, fmt.Errorf("the patch is %w", err)
	}
	list := whole
	if whole.Kind() == value.Object {
		list = whole.Property("operations")
	}
	if list.Kind() != value.Array {
		return nil, invalid(`a patch is {"operations": [{"op": "set", "path": "/a", "value": 1}, ...]}, or that array alone`)
	}
	if count := list.Len(); count == 0 || count > MaxOperations {
		return nil, invalid("a patch has 1 to %d operations, not %d", MaxOperations, count)
	}
	var p patch
	for element := range list.Elements() {
		op, err := parseOperation(element)
		if err != nil {
			return nil, fmt.Errorf("patch operation %d: %w", len(p.operations)+1, err)
		}
		p.operations = append(p.operations, op)
	}
	switch condition := whole.Property("condition"); {
	case condition.Kind() > value.Null && condition.Kind() != value.String:
		return nil, invalid(`a patch's condition is a string, such as "FROM c WHERE c.stock > 0"`)
	case condition.Str() != "":
		if p.condition, err = e.compile(condition.Str()); err != nil {
			return nil, fmt.Errorf("the patch's condition: %w", err)
		}
	}
	return &p, nil
}

func parseOperation(object value.Value) (op operation, err error) {
	op = operation{name: strings.ToLower(object.Property("op").Str()), value: object.Property("value")}
	switch op.name {
	case "add", "set", "replace":
		if !op.value.Defined() {
			return op, invalid(`%s needs a "value"`, op.name)
		}
	case "incr":
		if !op.value.Finite() {
			return op, invalid(`incr needs a number as its "value"`)
		}
	case "move":
		if op.from, err = parsePointer(object, "from"); err != nil {
			return op, err
		}
	case "remove":
	default:
		return op, invalid(`"op" is add, set, replace, remove, incr or move, not %.40s`, object.Property("op"))
	}
	if op.path, err = parsePointer(object, "path"); err != nil {
		return op, err
	}
	if op.name == "move" && strings.HasPrefix(op.path.text, op.from.text+"/") {
		return op, invalid("%.100s cannot be moved into itself", op.from.text)
	}
	return op, nil
}

func parsePointer(object value.Value, field string) (pointer, error) {
	p := pointer{text: object.Property(field).Str()}
	switch {
	case !strings.HasPrefix(p.text, "/"):
		return p, invalid("%q must be a string that starts with a slash, as in /address/city", field)
	case strings.Count(p.text, "/") > document.MaxDepth:
		return p, invalid("%q is more than %d levels deep", field, document.MaxDepth)
	case strings.Count(p.text, "~") != strings.Count(p.text, "~0")+strings.Count(p.text, "~1"):
		return p, invalid("in %.100s, write ~ as ~0, and a / within a name as ~1", p.text)
	}
	for segment := range strings.SplitSeq(p.text[1:], "/") {
		p.segments = append(p.segments, strings.ReplaceAll(strings.ReplaceAll(segment, "~1", "/"), "~0", "~"))
	}
	if first := p.segments[0]; first == "id" || document.IsSystemProperty(first) {
		return p, invalid("%s cannot be patched", first)
	}
	return p, nil
}

// Apply parses a patch and returns the patched body. It leaves doc as it is. The caller checks the result as it would
// any new document. If the condition does not hold, the error is fault.PreconditionFailed.
func (e *Effort) Apply(text []byte, doc dql.Document, env dql.Env) ([]byte, error) {
	p, err := e.parse(text)
	if err == nil && p.condition != nil {
		err = e.check(p.condition, doc, env)
	}
	if err != nil {
		return nil, err
	}
	body := doc.Body
	for i, op := range p.operations {
		if body, err = op.apply(body, e); err != nil {
			return nil, fmt.Errorf("patch operation %d (%s): %w", i+1, op.name, err)
		}
	}
	return body, nil
}

func (e *Effort) compile(text string) (*dql.Query, error) {
	if e.steps > maxSteps {
		return nil, fault.New(fault.TooLarge, "the conditions of one request may take %d steps together; send this patch by itself", maxSteps)
	}
	condition, err := dql.CompileCondition(text)
	if err == nil {
		e.steps += condition.CompileSteps
	}
	return condition, err
}

func (e *Effort) check(condition *dql.Query, doc dql.Document, env dql.Env) error {
	holds, run := false, condition.Start(context.Background(), env)
	err := run.Rows(doc, func(dql.Row) bool {
		holds = true
		return false
	})
	if e.steps += run.Steps(); err != nil {
		return fmt.Errorf("the patch's condition: %w", err)
	}
	if !holds {
		return fault.New(fault.PreconditionFailed, "the patch's condition is not true for the document")
	}
	return nil
}
