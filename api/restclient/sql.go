package restclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/jsontext"
)

// RawSQL runs a statement and returns its result in the given media type. A result that the server cut short
// ends in a read error.
func (c *Client) RawSQL(ctx context.Context, request wire.SQLRequest, mediaType string) (io.ReadCloser, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	response, err := c.Do(ctx, http.MethodPost, "/sql", http.Header{"Accept": {mediaType}}, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// Rows is a SQL result that is read as it arrives.
type Rows struct {
	Columns []wire.Column
	Notes   []string // for the user, once All has ended

	body    io.ReadCloser
	decoder *json.Decoder
}

// SQL runs a statement. The caller closes the result.
func (c *Client) SQL(ctx context.Context, request wire.SQLRequest) (*Rows, error) {
	body, err := c.RawSQL(ctx, request, wire.MediaJSON)
	if err != nil {
		return nil, err
	}
	rows := &Rows{body: body, decoder: json.NewDecoder(body)}
	if err := rows.readColumns(); err != nil {
		return nil, errors.Join(cutShort(err), body.Close())
	}
	return rows, nil
}

// All yields each row, with a JSON value for each column. It ends with an error unless the whole result arrived.
func (r *Rows) All() iter.Seq2[[]json.RawMessage, error] {
	return func(yield func([]json.RawMessage, error) bool) {
		rows := jsontext.NewRows(io.MultiReader(r.decoder.Buffered(), r.body))
		row, err := rows.Next()
		for ; err == nil; row, err = rows.Next() {
			if !yield(row, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, cutShort(err))
		} else if err := r.readEnd(rows.Rest()); err != nil {
			yield(nil, err)
		}
	}
}

// Close cancels the query if it is still running.
func (r *Rows) Close() error { return r.body.Close() }

func (r *Rows) readColumns() error {
	if err := r.expect(json.Delim('{'), "columns"); err != nil {
		return err
	}
	if err := r.decoder.Decode(&r.Columns); err != nil {
		return err
	}
	return r.expect("rows", json.Delim('['))
}

// readEnd reads the members that follow the rows.
func (r *Rows) readEnd(rest io.Reader) error {
	r.decoder = json.NewDecoder(io.MultiReader(strings.NewReader(`{"rows":null`), rest))
	if err := r.expect(json.Delim('{'), "rows", nil); err != nil {
		return cutShort(err)
	}
	for r.decoder.More() {
		member, err := r.decoder.Token()
		if err != nil {
			return cutShort(err)
		}
		var statsOrError struct {
			Notes   []string
			Message string
		}
		if err := r.decoder.Decode(&statsOrError); err != nil {
			return cutShort(err)
		}
		if member == "error" {
			return fmt.Errorf("the query failed after its first rows: %s", statsOrError.Message)
		}
		r.Notes = statsOrError.Notes
	}
	if err := r.expect(json.Delim('}')); err != nil {
		return cutShort(err)
	}
	// Reading to the end lets the connection be used again.
	_, err := io.Copy(io.Discard, r.body)
	return err
}

func (r *Rows) expect(tokens ...json.Token) error {
	for _, want := range tokens {
		got, err := r.decoder.Token()
		if err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("found %v in place of %v", got, want)
		}
	}
	return nil
}

func cutShort(err error) error { return fmt.Errorf("the result is incomplete: %w", err) }
