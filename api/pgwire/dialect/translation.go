package dialect

import (
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/compat"
)

// AnySchema in a search path stands for the one schema that has a table of the name.
const AnySchema = "*"

// Session is what a statement's meaning depends on.
type Session interface {
	ProcessID() uint32
	Settings() []Setting
	SearchPath() []string
	// SchemasWith lists the schemas that have a table of this name, in any case.
	SchemasWith(table string) ([]string, error)
	// UntypedParam returns the text of a parameter that was sent without a type, or nothing.
	UntypedParam(number int) string
	// IsTypedParam reports whether a parameter was sent with a type other than text.
	IsTypedParam(number int) bool
}

// Setting is a setting of a session.
type Setting struct{ Name, Value string }

// Change is a call of set_config.
type Change struct {
	Setting
	Local bool
}

// Param is a parameter of the client's statement.
type Param struct {
	Number int
	// Array and Type, a name in pg_type, say what the statement takes it for, where the engine could not tell.
	Array bool
	Type  string
	// Computed is set for an operand of arithmetic, which is no text even if the engine finds no other type.
	Computed bool
}

// Translation is a statement for the engine.
type Translation struct {
	SQL    string
	Source string
	// Params are what $1, $2 and so on of SQL stand for. The engine allows no gaps among them.
	Params []Param
	// Changes are to be made when the statement runs.
	Changes []Change
	// Introspects is set for a statement about the catalog or the session, and nothing else.
	Introspects bool

	origins []origin
}

// origin says which byte of the source the SQL from an offset on comes from.
type origin struct{ sql, source int }

type translator struct {
	*Translation
	session            Session
	ctes               map[string]bool
	uses               map[int]*Param // by the client's number
	divides, readsData bool
	err                error // the first
}

// Translate returns an *Error or an error of the session.
func Translate(statement *Statement, session Session) (*Translation, error) {
	t := &translator{Translation: &Translation{Source: statement.Source}, session: session, ctes: map[string]bool{}, uses: map[int]*Param{}}
	t.divides = slices.ContainsFunc(statement.Tokens, func(token Token) bool { return token.Is("/") })
	tree := t.nest(statement.Tokens)
	if t.err != nil {
		return nil, t.err
	}
	whole := join(t.sequence(tree, atStatement)...)
	if t.limit(whole, whole.size); t.err != nil {
		return nil, t.err
	}
	p := printer{translator: t, numbers: map[int]int{}}
	p.print(whole)
	t.SQL, t.Introspects = p.out.String(), t.Introspects && !t.readsData
	return t.Translation, nil
}

// Verbatim leaves a statement as it is, for an engine with a dialect of its own.
func Verbatim(statement *Statement) *Translation {
	t := &Translation{SQL: statement.Source[statement.Tokens[0].Start:statement.End()], Source: statement.Source}
	for i := range statement.ParamCount() {
		t.Params = append(t.Params, Param{Number: i + 1})
	}
	return t
}

func (t *translator) refuse(at *node, code, message string) *node {
	if t.err == nil {
		t.err = &Error{code, message, t.Source, at.Start}
	}
	return at
}

func (t *translator) limit(at *node, size int) {
	if size > maxOutputBytes {
		t.refuse(at, tooComplex, "the statement is too complex; split it into simpler ones")
	}
}

// excerpt is how the service shows a place: a part of the line, and a mark under it.
var excerpt = regexp.MustCompile(`\n(LINE \d+: (?:\.\.\.)?)(.*)\n( *)\^`)

// Restore takes the translation out of a message of the service. It returns the byte of Source that the message
// pointed at, or -1.
func (t *Translation) Restore(message string) (_ string, offset int) {
	offset = -1
	if found := excerpt.FindStringSubmatch(message); found != nil && t.origins != nil {
		line := []rune(found[2])
		before := string(line[:min(max(len(found[3])-len(found[1]), 0), len(line))])
		if at := strings.Index(strings.ReplaceAll(t.SQL, "\t", " "), strings.TrimSuffix(found[2], "...")); at >= 0 {
			next := sort.Search(len(t.origins), func(i int) bool { return t.origins[i].sql > at+len(before) })
			offset = t.origins[max(next-1, 0)].source
		}
		message = strings.Replace(message, found[0], "", 1)
	}
	if strings.Contains(message, "'//(INTERVAL") {
		return "dividing an interval needs a cast here, as in (a - b)::interval / 2", offset
	}
	return strings.ReplaceAll(message, compat.Schema+".", ""), offset
}

// printer writes tokens on one line and without comments. Those that touched in the source still do.
type printer struct {
	*translator
	out     strings.Builder
	numbers map[int]int // of parameters, by the client's
	last    *node
}

func (p *printer) print(n *node) {
	if n.parts != nil {
		for _, part := range n.parts {
			p.print(part)
		}
		return
	}
	if n.Text == "" {
		return
	}
	if last := p.last; last != nil && (last.made || n.made || last.end() != n.Start) &&
		!strings.HasSuffix(last.Text, "(") && !strings.HasPrefix(n.Text, ")") && !strings.HasPrefix(n.Text, ",") && !last.Is(".") && !n.Is(".") {
		p.out.WriteByte(' ')
	}
	p.origins, p.last = append(p.origins, origin{p.out.Len(), n.Start}), n
	if n.Kind != Parameter {
		p.out.WriteString(n.Text)
		return
	}
	// Only now is it known which parameters the translation has kept.
	if p.numbers[n.number()] == 0 {
		p.Params = append(p.Params, *p.use(n))
		p.numbers[n.number()] = len(p.Params)
	}
	p.out.WriteString("$" + strconv.Itoa(p.numbers[n.number()]))
}
