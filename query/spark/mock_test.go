package spark_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb"
	"github.com/freshetdb/freshet/query/encode"
	"github.com/freshetdb/freshet/query/spark"
	"github.com/freshetdb/freshet/query/spark/connect/wire"
)

// mock is a Connect server that answers every query with one row, unless a test says otherwise.
type mock struct {
	*grpc.Server
	address     string
	interrupted chan string // operation ids

	mu       sync.Mutex
	answer   func(stream grpc.ServerStream) error
	closed   map[string]bool // sessions
	settings map[string]string
	headers  metadata.MD
	requests []*wire.ExecuteRequest

	unreachable int // so many interruptions fail
}

func startMock(t testing.TB, address string) *mock {
	listener, err := net.Listen("tcp", address)
	expect.NoError(t, err)
	m := &mock{address: listener.Addr().String(), interrupted: make(chan string, 100), closed: map[string]bool{}, settings: map[string]string{}}
	one := batchOf(t, arrow.NewSchema([]arrow.Field{{Name: "a", Type: arrow.PrimitiveTypes.Int64}}, nil), `[{"a":1}]`)
	m.answer = func(stream grpc.ServerStream) error { return stream.SendMsg(one) }
	m.Server = grpc.NewServer(grpc.UnknownServiceHandler(m.serve))
	go func() { _ = m.Serve(listener) }()
	t.Cleanup(m.Stop)
	return m
}

func (m *mock) with(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
}

func (m *mock) answerWith(answer func(stream grpc.ServerStream) error) {
	m.with(func() { m.answer = answer })
}

// take returns the queries since the last call.
func (m *mock) take() (requests []*wire.ExecuteRequest) {
	m.with(func() { requests, m.requests = m.requests, nil })
	return requests
}

func (m *mock) serve(_ any, stream grpc.ServerStream) (err error) {
	switch method, _ := grpc.MethodFromServerStream(stream); method {
	case wire.Config:
		var request wire.ConfigRequest
		err = stream.RecvMsg(&request)
		m.with(func() {
			m.headers, _ = metadata.FromIncomingContext(stream.Context())
			for _, setting := range request.GetOperation().GetSet().GetSettings() {
				m.settings[setting.GetKey()] = setting.GetValue()
			}
			if m.closed[request.GetSessionId()] {
				err = sparkError("INVALID_HANDLE.SESSION_CLOSED", "HY000", "Session was closed.")
			}
		})
		if err != nil {
			return err
		}
		return stream.SendMsg(&wire.ConfigResponse{ServerSessionId: "own " + request.GetSessionId()})
	case wire.Execute:
		request := &wire.ExecuteRequest{}
		if err := stream.RecvMsg(request); err != nil {
			return err
		}
		var answer func(grpc.ServerStream) error
		m.with(func() { m.requests, answer = append(m.requests, request), m.answer })
		return answer(stream)
	case wire.Interrupt:
		var request wire.InterruptRequest
		if err := stream.RecvMsg(&request); err != nil {
			return err
		}
		m.with(func() {
			if m.unreachable > 0 {
				m.unreachable, err = m.unreachable-1, status.Error(codes.Unavailable, "no route")
			}
		})
		if err != nil {
			return err
		}
		select {
		case m.interrupted <- request.GetOperationId():
		default:
		}
		return stream.SendMsg(&wire.InterruptResponse{OperationIds: []string{request.GetOperationId()}})
	}
	return stream.SendMsg(&wire.ReleaseResponse{})
}

func sparkError(class, state, message string) error {
	failed, err := status.New(codes.Internal, "["+class+"] "+message+" SQLSTATE: "+state+";\n'Project [the plan]").
		WithDetails(&errdetails.ErrorInfo{Metadata: map[string]string{"errorClass": class, "sqlState": state}})
	if err != nil {
		return err
	}
	return failed.Err()
}

func batchOf(t testing.TB, schema *arrow.Schema, rows string) *wire.ExecuteResponse {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	expect.NoError(t, err)
	var data bytes.Buffer
	writer := ipc.NewWriter(&data, ipc.WithSchema(schema))
	expect.NoError(t, writer.Write(batch))
	expect.NoError(t, writer.Close())
	return &wire.ExecuteResponse{Batch: &wire.ExecuteResponse_Batch{Rows: batch.NumRows(), Data: data.Bytes()}}
}

// node is real tables and the real guard in front of a mock. Spark is told that the lake is at /lake.
type node struct {
	*mock
	source *analyticaltest.Source
	runner *query.Runner
}

func newNode(t testing.TB, parameters string) *node {
	n, dir := &node{mock: startMock(t, "127.0.0.1:0"), source: analyticaltest.NewSource(t)}, t.TempDir()
	store, err := lake.Open(t.Context(), filepath.Join(dir, "lake"), lake.Options{})
	expect.NoError(t, err)
	tables, err := analytical.Open(analytical.Config{Lake: store, Source: n.source, CacheDir: dir, SyncInterval: analytical.Manual})
	expect.NoError(t, err)
	embedded, err := duckdb.Open(duckdb.Options{SpillDir: filepath.Join(dir, "spill"), ReadableDirs: []string{dir}})
	expect.NoError(t, err)
	engine, err := spark.Open("sc://"+n.address+"/;lake=/lake"+parameters, embedded)
	expect.NoError(t, err)
	t.Cleanup(func() { _, _, _, _ = engine.Close(), embedded.Close(), tables.Close(), store.Close() })
	n.runner, err = query.New(query.Config{
		Tables: tables, Engine: embedded, Engines: map[string]query.Engine{spark.Name: engine}, Aligner: tables,
		Catalog: &catalog{query.Definitions{Databases: []string{"db"}}},
	})
	expect.NoError(t, err)
	n.source.Create("db", "t").Put(`{"id":"1","n":1,"l":[1],"s":{"a":1}}`)
	return n
}

// ask returns the columns and rows as JSON.
func (n *node) ask(ctx context.Context, request query.Request) (string, error) {
	if request.Engine == "" {
		request.Engine = spark.Name
	}
	result, err := n.runner.Query(ctx, request)
	if err != nil {
		return "", err
	}
	defer result.Close()
	var body bytes.Buffer
	if err := encode.JSON(&body, result); err != nil {
		return "", err
	}
	var answer struct{ Columns, Rows json.RawMessage }
	err = json.Unmarshal(body.Bytes(), &answer)
	return string(answer.Columns) + " " + string(answer.Rows), err
}

type catalog struct{ definitions query.Definitions }

func (c *catalog) Current() (*query.Definitions, error) { return &c.definitions, nil }

func (c *catalog) Update(_ context.Context, change func(*query.Definitions) error) error {
	c.definitions.Version++
	return change(&c.definitions)
}
