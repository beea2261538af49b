package traffic

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/test/cluster/history"
	"github.com/freshetdb/freshet/test/suite"
)

// Clients crowd on a few keys and move on together, which keeps each key's history short enough to judge.
const (
	liveKeys      = 3
	namesPerEpoch = 200
)

// registers performs an operation. A read fills in its Value and returns the etag; a swap is given one.
type registers interface {
	perform(ctx context.Context, op *history.Operation, etag string) (string, error)
}

func (tr *Traffic) useRegister(id int, w *wanderer, via registers) {
	name := tr.names.Add(1)
	key, etag := fmt.Sprintf("k%d-%d", name/namesPerEpoch, w.IntN(liveKeys)), ""
	perform := func(op history.Operation) history.Operation {
		op.Client, op.Key = id, key
		op.Span, op.Outcome = tr.request(w, func(ctx context.Context) (err error) {
			etag, err = via.perform(ctx, &op, etag)
			return err
		})
		tr.record(func(h *history.History) { h.Operations = append(h.Operations, op) })
		if op.Kind != history.Read && op.Outcome == history.Done {
			tr.latestWrite.Store(int64(op.Call))
		}
		return op
	}
	value := fmt.Sprint("v", name)
	switch choice := w.IntN(10); {
	case choice < 3:
		perform(history.Operation{Kind: history.Read})
	case choice < 5:
		if seen := perform(history.Operation{Kind: history.Read}); seen.Outcome == history.Done {
			perform(history.Operation{Kind: history.Swap, Value: value, Expected: seen.Value})
		}
	case choice < 8:
		perform(history.Operation{Kind: history.Upsert, Value: value})
	case choice < 9:
		perform(history.Operation{Kind: history.Create, Value: value})
	default:
		perform(history.Operation{Kind: history.Delete})
	}
}

type restRegisters struct{ node *restclient.Client }

func (r restRegisters) perform(ctx context.Context, op *history.Operation, etag string) (_ string, err error) {
	documents := restclient.ContainerPath(history.Database, history.Registers) + "/docs"
	path, written := documents+"/"+op.Key, history.Register{ID: op.Key, Value: op.Value}
	var read struct {
		history.Register
		ETag string `json:"_etag"`
	}
	switch op.Kind {
	case history.Read:
		err = r.node.Call(ctx, http.MethodGet, path, nil, &read)
		op.Value = read.Value
	case history.Create:
		err = r.node.Call(ctx, http.MethodPost, documents, written, nil)
	case history.Upsert:
		err = call(ctx, r.node, http.MethodPost, documents, suite.Header(wire.HeaderIsUpsert, "true"), written, &read)
	case history.Swap:
		err = call(ctx, r.node, http.MethodPut, path, suite.Header("If-Match", etag), written, &read)
	case history.Delete:
		err = r.node.Call(ctx, http.MethodDelete, path, nil, nil)
	}
	return read.ETag, err
}

// call is Client.Call with headers.
func call(ctx context.Context, node *restclient.Client, method, path string, header http.Header, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	response, err := node.Do(ctx, method, path, header, bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(out)
}

// goRegisters goes through the Go client, which repeats a write whose outcome it does not know.
type goRegisters struct {
	container *client.Container[history.Register]
}

func (g goRegisters) perform(ctx context.Context, op *history.Operation, etag string) (_ string, err error) {
	written := history.Register{ID: op.Key, Value: op.Value}
	var read client.Document[history.Register]
	switch op.Kind {
	case history.Read:
		read, err = g.container.Read(ctx, op.Key)
		op.Value = read.Value.Value
	case history.Create:
		_, err = g.container.Create(ctx, written)
	case history.Upsert:
		_, err = g.container.Upsert(ctx, written)
	case history.Swap:
		_, err = g.container.Replace(ctx, written, client.IfMatch(etag))
	case history.Delete:
		err = g.container.Delete(ctx, op.Key)
	}
	return read.ETag, err
}
