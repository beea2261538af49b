package system

import (
	"context"
	"fmt"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
)

// REST is a container as seen over HTTP/1.1, with a connection for each caller. It is a Store. It uses fasthttp,
// because net/http's client would take about as much of the shared processor as the server.
type REST struct {
	client              *fasthttp.HostClient
	path, authorization string
}

// REST names a container.
func (f *Freshet) REST(container string) *REST {
	return &REST{
		client: &fasthttp.HostClient{Addr: f.Nodes[0].Addresses["http"], MaxIdleConnDuration: time.Minute},
		path:   restclient.ContainerPath(Database, container) + "/docs", authorization: "Bearer " + f.Nodes[0].Key,
	}
}

// Upsert implements Store.
func (r *REST) Upsert(_ context.Context, _ string, document []byte) error {
	request := fasthttp.AcquireRequest()
	request.Header.SetMethod(fasthttp.MethodPost)
	request.Header.SetContentType(wire.MediaJSON)
	request.Header.Set(wire.HeaderIsUpsert, "true")
	request.Header.Set("Prefer", "return=minimal")
	request.SetBodyRaw(document)
	_, err := r.send(request, r.path, nil)
	return err
}

// Read implements Store.
func (r *REST) Read(_ context.Context, id string, buffer []byte) ([]byte, error) {
	return r.send(fasthttp.AcquireRequest(), r.path+"/"+id, buffer)
}

func (r *REST) send(request *fasthttp.Request, path string, buffer []byte) ([]byte, error) {
	response := fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	if err := r.exchange(request, path, response); err != nil {
		return nil, err
	}
	return append(buffer[:0], response.Body()...), nil
}

func (r *REST) exchange(request *fasthttp.Request, path string, response *fasthttp.Response) error {
	request.SetRequestURI(path)
	request.SetHost(r.client.Addr)
	if r.client.IsTLS {
		request.URI().SetScheme("https")
	}
	request.Header.Set("Authorization", r.authorization)
	if err := r.client.Do(request, response); err != nil {
		return err
	}
	if response.StatusCode() >= fasthttp.StatusMultipleChoices {
		return fmt.Errorf("%s answered %d: %s", path, response.StatusCode(), response.Body())
	}
	return nil
}

// Sibling names another container, over the same connections.
func (r *REST) Sibling(container string) *REST {
	sibling := *r
	sibling.path = restclient.ContainerPath(Database, container) + "/docs"
	return &sibling
}
