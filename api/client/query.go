package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"reflect"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/internal/jsontext"
)

// Named gives all the $name parameters of a statement, in place of positional ones.
type Named map[string]any

// Query yields the rows of a SQL statement as they arrive, and ends after an error. A struct or a map receives
// the columns by name, as from a JSON object; a []any receives them in order; and any other T receives the only column.
//
// The arguments are the values of ? and $1, or one Named. WithConsistency, InDatabase and WithEngine may be among them.
func Query[T any](ctx context.Context, c *Client, sql string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		result, err := c.query(ctx, pb.QueryRequest_JSON, sql, args)
		if err == nil {
			defer result.Close()
			err = eachRow(result, func(row T) bool { return yield(row, nil) })
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

// QueryOne returns the first row of [Query], or ErrNotFound if there is none.
func QueryOne[T any](ctx context.Context, c *Client, sql string, args ...any) (T, error) {
	for row, err := range Query[T](ctx, c, sql, args...) {
		return row, err
	}
	return *new(T), newError(ErrNotFound, "the query returned no row")
}

// QueryArrow returns the result of a statement as an Arrow IPC stream, for ipc.NewReader. The caller closes it.
// The arguments are those of [Query].
func (c *Client) QueryArrow(ctx context.Context, sql string, args ...any) (io.ReadCloser, error) {
	return c.query(ctx, pb.QueryRequest_ARROW, sql, args)
}

func (c *Client) query(ctx context.Context, format pb.QueryRequest_Format, sql string, args []any) (io.ReadCloser, error) {
	var options []Option
	var values []any
	for _, arg := range args {
		if option, ok := arg.(Option); ok {
			options = append(options, option)
		} else {
			values = append(values, arg)
		}
	}
	s, err := settingsOf(options, optionConsistency, optionDatabase, optionEngine)
	if err != nil {
		return nil, err
	}
	var params any = values
	if len(values) == 1 && reflect.TypeOf(values[0]) == reflect.TypeFor[Named]() {
		params = values[0]
	}
	text, err := encode(params)
	if err != nil {
		return nil, err
	}
	request := &pb.QueryRequest{
		Sql: sql, Params: string(text), Format: format, Consistency: c.consistency(Consistency(s[optionConsistency])),
		Database: s[optionDatabase], Engine: s[optionEngine],
	}
	parts, first, err := openStream(ctx, c, pb.FreshetClient.Query, request)
	if err != nil {
		return nil, err
	}
	return &resultReader{parts: parts, session: &c.session, unread: first.Data}, nil
}

// resultReader joins the parts of a result.
type resultReader struct {
	parts   *stream[pb.QueryResponse]
	session *session
	unread  []byte
	err     error
}

func (r *resultReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		part, err := r.parts.next()
		r.unread, r.err = part.GetData(), err
		r.session.advance(part.GetSessionToken())
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *resultReader) Close() error {
	r.parts.close()
	return nil
}

// eachRow reads {"columns":[...],"rows":[[...],...],"stats":{...}}.
func eachRow[T any](result io.Reader, visit func(T) bool) error {
	decoder := json.NewDecoder(result)
	var columns []struct{ Name json.RawMessage }
	if err := skipTwoTokens(decoder); err != nil {
		return err
	}
	if err := decoder.Decode(&columns); err != nil {
		return err
	}
	if err := skipTwoTokens(decoder); err != nil {
		return err
	}
	shape := shapeOf(reflect.TypeFor[T]())
	if shape == soleColumn && len(columns) != 1 {
		return newError(ErrInvalid, "the result has %d columns, and a %s takes one: use a struct, a map or []any", len(columns), reflect.TypeFor[T]())
	}
	for rows := jsontext.NewRows(io.MultiReader(decoder.Buffered(), result)); ; {
		cells, err := rows.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		text := cells[0]
		if shape != soleColumn {
			text = []byte{shape[0]}
			for i, cell := range cells {
				if shape == byName {
					text = append(append(text, columns[i].Name...), ':')
				}
				text = append(append(text, cell...), ',')
			}
			text[len(text)-1] = shape[1]
		}
		if row, err := unmarshal[T](text); err != nil || !visit(row) {
			return err
		}
	}
	_, err := io.Copy(io.Discard, result) // only the end of the call says that the rows were all
	return err
}

// skipTwoTokens passes a bracket and the name of a member.
func skipTwoTokens(decoder *json.Decoder) error {
	_, first := decoder.Token()
	_, second := decoder.Token()
	return cmp.Or(first, second)
}

// rowShape is the brackets that go around the cells of a row.
type rowShape string

const (
	soleColumn rowShape = ""
	byName     rowShape = "{}"
	inOrder    rowShape = "[]"
)

func shapeOf(t reflect.Type) rowShape {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	decodesItself := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) // as time.Time and big.Int do
	switch {
	case t == reflect.TypeFor[[]any]():
		return inOrder
	case t.Kind() == reflect.Map || t.Kind() == reflect.Struct && !decodesItself:
		return byName
	}
	return soleColumn
}
