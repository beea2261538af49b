package console

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/importer/bulk"
)

// container is where a dropped file goes.
type container struct {
	service *api.Service
	name    api.Name
}

func (c container) Definition(ctx context.Context) (definition map[string]json.RawMessage, err error) {
	found, err := c.service.Container(ctx, c.name)
	if err == nil {
		err = json.Unmarshal(found.AppendJSON(nil), &definition)
	}
	return definition, err
}

func (c container) Read(ctx context.Context, key, id string) ([]byte, error) {
	document, err := c.service.Read(ctx, c.name, key, id)
	if err != nil {
		return nil, err
	}
	return document.AppendJSON(nil), nil
}

func (c container) Import(ctx context.Context, lines []byte, mode bulk.Mode) (bulk.Result, error) {
	return c.service.Import(ctx, c.name, bytes.NewReader(lines), mode)
}
