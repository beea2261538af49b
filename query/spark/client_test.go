package spark_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/spark"
	"github.com/freshetdb/freshet/query/spark/connect/wire"
)

var (
	anyQuery = query.Request{SQL: "SELECT n FROM db.t"}
	texts    = arrow.NewSchema([]arrow.Field{{Name: "a", Type: arrow.BinaryTypes.String}}, nil)
)

func sending(last error, responses ...*wire.ExecuteResponse) func(grpc.ServerStream) error {
	return func(stream grpc.ServerStream) error {
		for _, response := range responses {
			if err := stream.SendMsg(response); err != nil {
				return err
			}
		}
		return last
	}
}

func TestResultsTakeTheEmbeddedEnginesTypes(t *testing.T) {
	n := newNode(t, "")
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "d", Type: arrow.FixedWidthTypes.Duration_us, Nullable: true},
		{Name: "s", Type: arrow.StructOf(arrow.Field{Name: "a b", Type: arrow.ListOf(arrow.FixedWidthTypes.MonthInterval), Nullable: true})},
		{Name: "m", Type: arrow.MapOf(arrow.BinaryTypes.String, &arrow.Decimal128Type{Precision: 5, Scale: 2})},
	}, nil)
	n.answerWith(sending(nil, &wire.ExecuteResponse{}, batchOf(t, schema, `[]`),
		batchOf(t, schema, `[{"d":90000500000,"s":{"a b":[{"months":14},null]},"m":[{"key":"k","value":"1.5"}]},{"d":null,"s":{},"m":[]}]`)))
	got, err := n.ask(t.Context(), anyQuery)
	want := `[{"name":"d","type":"INTERVAL"},{"name":"s","type":"STRUCT(\"a b\" INTERVAL[])"},{"name":"m","type":"MAP(VARCHAR, DECIMAL(5,2))"}] ` +
		`[["P1DT1H0.5S",{"a b":["P1Y2M",null]},{"k":1.50}],[null,{"a b":null},{}]]`
	if got = strings.ReplaceAll(got, "\n", ""); err != nil || got != want {
		t.Fatalf("got  %s, %v\nwant %s", got, err, want)
	}
}

func TestABrokenResultNeverLooksWhole(t *testing.T) {
	n := newNode(t, "")
	first := batchOf(t, texts, `[{"a":"`+strings.Repeat("x", 5<<20)+`"}]`)
	changed := func(change func(*wire.ExecuteResponse_Batch)) *wire.ExecuteResponse {
		response := batchOf(t, texts, `[{"a":"y"}]`)
		change(response.GetBatch())
		return response
	}
	for want, answer := range map[string]func(grpc.ServerStream) error{
		"Spark: [DIVIDE_BY_ZERO] Division by zero.": sending(sparkError("DIVIDE_BY_ZERO", "22012", "Division by zero."), first),
		"Spark cannot see a table's files":          sending(sparkError("PATH_NOT_FOUND", "42K03", "No path.")),
		"starts at row 5":                           sending(nil, first, changed(func(b *wire.ExecuteResponse_Batch) { b.Offset = new(int64(5)) })),
		"claims 3":                                  sending(nil, first, changed(func(b *wire.ExecuteResponse_Batch) { b.Rows = 2 })),
		"read a batch":                              sending(nil, first, changed(func(b *wire.ExecuteResponse_Batch) { b.Data = nil })),
		"changes its columns":                       sending(nil, first, batchOf(t, arrow.NewSchema(nil, nil), `[]`)),
		"no columns":                                sending(nil),
	} {
		n.answerWith(answer)
		if _, err := n.ask(t.Context(), anyQuery); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "the plan") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnEndedQueryIsInterrupted(t *testing.T) {
	n := newNode(t, "")
	running, rows := make(chan struct{}, 3), batchOf(t, texts, `[{"a":"x"}]`)
	hang := func(first ...*wire.ExecuteResponse) {
		n.answerWith(func(stream grpc.ServerStream) error {
			err := sending(nil, first...)(stream)
			running <- struct{}{}
			<-stream.Context().Done()
			return err
		})
	}
	wantInterrupted := func(err, want error) {
		t.Helper()
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
		if got, sent := <-n.interrupted, n.take(); got != sent[0].GetOperationId() {
			t.Fatalf("%s was interrupted, not %s", got, sent[0].GetOperationId())
		}
	}

	hang()
	ctx, cancel := context.WithCancelCause(t.Context())
	go func() { <-running; cancel(query.ErrTimeLimit) }()
	_, err := n.ask(ctx, anyQuery)
	wantInterrupted(err, query.ErrTimeLimit)

	// A connection breaks, and the server is still out of reach when it is first told.
	n.with(func() { n.unreachable = 1 })
	n.answerWith(func(grpc.ServerStream) error { return status.Error(codes.Unavailable, "connection reset") })
	_, err = n.ask(t.Context(), anyQuery)
	wantInterrupted(err, fault.Unavailable)

	hang(rows)
	result, err := n.runner.Query(t.Context(), query.Request{SQL: anyQuery.SQL, Engine: spark.Name})
	expect.NoError(t, err)
	result.Close()
	wantInterrupted(nil, nil)
}

func TestASparkThatIsAwayHarmsNothingElse(t *testing.T) {
	n := newNode(t, ";token=secret")
	n.Stop()
	_, err := n.ask(t.Context(), anyQuery)
	if !errors.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), "does not answer at sc://"+n.address) || strings.Contains(err.Error(), "secret") {
		t.Fatalf("got %v", err)
	}
	_, err = n.ask(t.Context(), query.Request{SQL: anyQuery.SQL, Engine: query.Embedded})
	expect.NoError(t, err)

	startMock(t, n.address)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if _, err := n.ask(t.Context(), anyQuery); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestQueriesShareASessionUntilSparkClosesIt(t *testing.T) {
	n := newNode(t, ";token=a%3Bb;x-cluster=7;spark.sql.shuffle.partitions=9;spark.sql.variable.substitute=true")
	session := func(timeZone string) string {
		_, err := n.ask(t.Context(), query.Request{SQL: anyQuery.SQL, TimeZone: timeZone})
		expect.NoError(t, err)
		sent := n.take()[0]
		if sent.GetServerSessionId() != "own "+sent.GetSessionId() {
			t.Fatal("the query is not tied to the session that has its settings")
		}
		return sent.GetSessionId()
	}
	first := session("")
	if session("") != first || session("Asia/Tokyo") == first {
		t.Error("there is not one session for each time zone")
	}
	n.with(func() { n.closed[first] = true })
	if session("") == first {
		t.Error("the closed session is still used")
	}
	n.with(func() {
		if n.settings["spark.sql.shuffle.partitions"] != "9" || n.settings["spark.sql.variable.substitute"] != "false" ||
			strings.Join(n.headers.Get("authorization"), "") != "Bearer a;b" || strings.Join(n.headers.Get("x-cluster"), "") != "7" {
			t.Errorf("Spark got %v and %v", n.settings, n.headers)
		}
	})
}

func TestDescribingFlushesNothing(t *testing.T) {
	n := newNode(t, "")
	described, err := n.runner.Describe(t.Context(), query.Request{SQL: "SELECT n FROM db.t WHERE n > $1 LIMIT $2", ParamTypes: []string{"BIGINT"}, Engine: spark.Name})
	expect.NoError(t, err)
	sent := n.take()[0].GetPlan().GetRoot().GetSql().GetQuery()
	if strings.Contains(sent, "delta") || len(described.Columns) != 1 || described.Params[0].Type != "BIGINT" || described.Params[1].Type != "VARCHAR" {
		t.Errorf("got %+v from %s", described, sent)
	}
}

func TestAMalformedAddressIsRefused(t *testing.T) {
	for _, address := range []string{"", "localhost:15002", "http://localhost", "sc://", "sc://localhost/path", "sc://localhost/;token", "sc://localhost?token=secret"} {
		if _, err := spark.Open(address, nil); !errors.Is(err, fault.Invalid) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", address, err)
		}
	}
}
