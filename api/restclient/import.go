package restclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// Container makes the calls of import and export on one container, which need not exist.
type Container struct {
	client         *Client
	database, name string
}

// Container returns a handle; it sends nothing.
func (c *Client) Container(database, name string) Container { return Container{c, database, name} }

func (c Container) path() string { return ContainerPath(c.database, c.name) }

// Definition returns the container's definition by property.
func (c Container) Definition(ctx context.Context) (definition map[string]json.RawMessage, err error) {
	err = c.client.Call(ctx, http.MethodGet, c.path(), nil, &definition)
	return definition, err
}

// Create creates the container, and its database if that is missing.
func (c Container) Create(ctx context.Context, definition map[string]json.RawMessage) error {
	definition = maps.Clone(definition)
	definition["id"], _ = json.Marshal(c.name) // a string always encodes
	create := func() error {
		return c.client.Call(ctx, http.MethodPost, DatabasePath(c.database)+"/colls", definition, nil)
	}
	if err := create(); !errors.Is(err, fault.NotFound) {
		return err
	}
	refusal := c.client.Call(ctx, http.MethodPost, "/dbs", map[string]string{"id": c.database}, nil)
	err := create()
	if refusal != nil && errors.Is(err, fault.NotFound) { // otherwise another client made the database
		return refusal
	}
	return err
}

// Drop deletes the container.
func (c Container) Drop(ctx context.Context) error {
	return c.client.Call(ctx, http.MethodDelete, c.path(), nil, nil)
}

// Read returns a document, given its partition key as a JSON array.
func (c Container) Read(ctx context.Context, key, id string) ([]byte, error) {
	response, err := c.client.Do(ctx, http.MethodGet, c.path()+"/docs/"+url.PathEscape(id), http.Header{wire.HeaderPartitionKey: {key}}, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// Import stores JSON Lines in order. The result may cover only the first of them.
func (c Container) Import(ctx context.Context, lines []byte, mode bulk.Mode) (bulk.Result, error) {
	query := url.Values{bulk.ParamUpsert: {strconv.FormatBool(mode.Upsert)}, bulk.ParamKeepGoing: {strconv.FormatBool(mode.KeepGoing)}}
	response, err := c.client.Do(ctx, http.MethodPost, c.path()+"/import?"+query.Encode(), nil, bytes.NewReader(lines))
	if err != nil {
		return bulk.Result{}, err
	}
	defer response.Body.Close()
	var result bulk.Result
	if err := json.NewDecoder(response.Body).Decode(&result); err != nil {
		return bulk.Result{}, fault.New(fault.OutcomeUnknown, "the server's answer was cut short: %v", err)
	}
	return result, nil
}

// Export writes the container's documents as JSON Lines. It fails unless all of them arrived.
func (c Container) Export(ctx context.Context, w io.Writer) error {
	response, err := c.client.Do(ctx, http.MethodGet, c.path()+"/export", nil, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err := io.CopyBuffer(struct{ io.Writer }{w}, response.Body, make([]byte, 256<<10)); err != nil {
		return fmt.Errorf("the export is incomplete: %w", err)
	}
	return nil
}
