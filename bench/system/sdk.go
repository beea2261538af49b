package system

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/test/sdks"
)

// Gateway is a container of a node that serves TLS, as the Cosmos DB SDKs expect.
type Gateway struct {
	rest        *REST
	certificate string
	environment []string
}

// Gateway restarts the first node with TLS. Close is the only method of f that works afterwards.
func (f *Freshet) Gateway(ctx context.Context, container string) (*Gateway, error) {
	node := f.Nodes[0]
	if err := node.Stop(); err != nil {
		return nil, err
	}
	node.Flags = append(node.Flags, "--tls-local")
	if err := node.Launch(); err != nil {
		return nil, err
	}
	g := &Gateway{rest: f.REST(container), certificate: filepath.Join(node.Data, "tls-cert.pem"), environment: []string{
		"COSMOS_ENDPOINT=https://" + node.Addresses["http"] + "/", "COSMOS_KEY=" + node.Key, "COSMOS_DATABASE=" + Database, "COSMOS_CONTAINER=" + container,
	}}
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		err := g.connect()
		if err == nil {
			return g, nil
		}
		if ctx.Err() != nil || time.Since(start) > time.Minute {
			return nil, fmt.Errorf("the node did not start with TLS: %w\n%s", err, node.Log())
		}
	}
}

func (g *Gateway) connect() error {
	certificate, err := os.ReadFile(g.certificate)
	if err != nil {
		return err
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificate)
	g.rest.client = &fasthttp.HostClient{Addr: g.rest.client.Addr, IsTLS: true, TLSConfig: &tls.Config{RootCAs: trusted}}
	_, err = g.Ask(sdks.Request{Operation: "query", Query: "SELECT TOP 1 * FROM c", PageSize: 1})
	return err
}

// Ask does over plain REST what a driver does with its SDK.
func (g *Gateway) Ask(asked sdks.Request) (answer sdks.Answer, err error) {
	request, response, path := &fasthttp.Request{}, fasthttp.AcquireResponse(), g.rest.path
	defer fasthttp.ReleaseResponse(response)
	request.Header.SetMethod(fasthttp.MethodPost)
	switch asked.Operation {
	case "read":
		request.Header.SetMethod(fasthttp.MethodGet)
		path += "/" + asked.ID
	case "upsert":
		request.Header.SetContentType(wire.MediaJSON)
		request.Header.Set(wire.HeaderIsUpsert, "true")
		request.SetBodyRaw(asked.Document)
	default:
		request.Header.SetContentType("application/query+json")
		request.Header.Set(wire.HeaderIsQuery, "true")
		request.Header.Set(wire.HeaderMaxItemCount, strconv.Itoa(asked.PageSize))
		request.SetBodyString(`{"query":` + strconv.Quote(asked.Query) + `}`)
	}
	var bodies [][]byte
	start := time.Now()
	for more := true; more; {
		if err := g.rest.exchange(request, path, response); err != nil {
			return answer, err
		}
		continuation := response.Header.Peek(wire.HeaderContinuation)
		request.Header.SetBytesV(wire.HeaderContinuation, continuation)
		bodies, more = append(bodies, bytes.Clone(response.Body())), len(continuation) > 0
	}
	answer.Took = time.Since(start)
	if asked.Operation != "query" {
		answer.Documents = []json.RawMessage{bodies[0]}
		return answer, nil
	}
	for _, body := range bodies {
		var page struct{ Documents []json.RawMessage }
		if err := json.Unmarshal(body, &page); err != nil {
			return answer, err
		}
		answer.Documents = append(answer.Documents, page.Documents...)
	}
	return answer, nil
}

// Driver is a process with one SDK. It takes one request at a time.
type Driver struct {
	command  *exec.Cmd
	requests io.Writer
	answers  *json.Decoder
}

// Driver starts an SDK's. The process ends with ctx.
func (g *Gateway) Driver(ctx context.Context, sdk *sdks.SDK) (*Driver, error) {
	command, err := sdk.Driver(ctx, g.certificate)
	if err != nil {
		return nil, err
	}
	command.Env, command.Stderr = append(command.Env, g.environment...), os.Stderr
	requests, inErr := command.StdinPipe()
	answers, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &Driver{command, requests, json.NewDecoder(answers)}, command.Start()
}

// Ask has the SDK make a request.
func (d *Driver) Ask(request sdks.Request) (answer sdks.Answer, err error) {
	if err = json.NewEncoder(d.requests).Encode(request); err == nil {
		err = d.answers.Decode(&answer)
	}
	return answer, err
}

// Close kills the process.
func (d *Driver) Close() {
	_ = d.command.Process.Kill() // fails only if it has exited
	_ = d.command.Wait()
}
