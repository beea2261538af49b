package postgres

import (
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/freshetdb/freshet/internal/expect"
)

const endless = "SELECT sum(hash(i)) FROM range(1000000000000) r(i)"

func TestValuesInBothFormats(t *testing.T) {
	c := connect(t, start(t).address())
	types := pgtype.NewMap()
	for _, value := range []struct{ sql, typeName, text string }{
		{"true", "bool", "t"},
		{"(-128)::TINYINT", "int2", "-128"},
		{"65535::USMALLINT", "int4", "65535"},
		{"(-9223372036854775808)::BIGINT", "int8", "-9223372036854775808"},
		{"18446744073709551615::UBIGINT", "numeric", "18446744073709551615"},
		{"170141183460469231731687303715884105727", "numeric", "170141183460469231731687303715884105727"},
		{"repeat('9', 50)::BIGNUM", "numeric", strings.Repeat("9", 50)},
		{"-12345678901234567890.1234567890", "numeric", "-12345678901234567890.1234567890"},
		{"0.000010", "numeric", "0.000010"},
		{"100000000.0", "numeric", "100000000.0"},
		{"0.00", "numeric", "0.00"},
		{"1.25::float8::numeric", "numeric", "1.25"},
		{"0.1::real", "float4", "0.1"},
		{"0.1::float8 + 0.2::float8", "float8", "0.30000000000000004"},
		{"'-inf'::float8", "float8", "-Infinity"},
		{"'é'", "text", "é"},
		{"''", "text", ""},
		{`'\x00ff'::bytea`, "bytea", `\x00ff`},
		{"date '1969-12-31'", "date", "1969-12-31"},
		{"date '0044-03-15 (BC)'", "date", "0044-03-15 BC"},
		{"date '-infinity'", "date", "-infinity"},
		{"time '23:59:59.000001'", "time", "23:59:59.000001"},
		{"timestamp '1999-12-31 23:59:59.5'", "timestamp", "1999-12-31 23:59:59.5"},
		{"'2024-01-02 03:04:05'::TIMESTAMP_S", "timestamp", "2024-01-02 03:04:05"},
		{"'2024-01-02 03:04:05.123456789'::TIMESTAMP_NS", "text", "2024-01-02T03:04:05.123456789"},
		{"timestamptz 'infinity'", "timestamptz", "infinity"},
		{"timestamptz '2024-01-02 03:04:05+02'", "timestamptz", "2024-01-02 01:04:05+00"},
		{"interval '14 months -3 days 1 second'", "interval", "1 year 2 mons -3 days +00:00:01"},
		{"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", "uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"{'n': 9007199254740993, 'l': [1.50, NULL]}", "json", `{"n":9007199254740993,"l":[1.50,null]}`},
	} {
		var decoded [2]any
		known, _ := types.TypeForName(value.typeName)
		for format := range int16(2) {
			result := c.PgConn().ExecParams(t.Context(), "SELECT "+value.sql+", NULL", nil, nil, nil, []int16{format}).Read()
			expect.NoError(t, result.Err)
			row, oid := result.Rows[0], result.FieldDescriptions[0].DataTypeOID
			if oid != known.OID || row[1] != nil || format == 0 && string(row[0]) != value.text {
				t.Errorf("%s: got %q of type %d, want %q of type %s", value.sql, row, oid, value.text, value.typeName)
			}
			parsed := must(known.Codec.DecodeValue(types, oid, format, row[0]))(t)
			if decoded[format] = parsed; value.sql == "0.00" {
				decoded[format] = parsed.(pgtype.Numeric).Int.Sign()
			} else if !strings.Contains(value.sql, "infinity") {
				decoded[format] = string(must(types.Encode(oid, pgtype.BinaryFormatCode, parsed, nil))(t))
			}
		}
		if decoded[0] != decoded[1] {
			t.Errorf("%s: the text format gives %q and the binary format %q", value.sql, decoded[0], decoded[1])
		}
	}
}

func TestParametersInEveryMode(t *testing.T) {
	s := start(t)
	at := time.Date(2024, 2, 1, 8, 0, 0, 0, time.UTC)
	for _, mode := range []string{"cache_statement", "describe_exec", "exec", "simple_protocol"} {
		c := connect(t, address(s.Node, string(s.Key), "default_query_exec_mode="+mode))
		for _, tc := range []struct {
			sql  string
			args []any
			want any
		}{
			{"SELECT id FROM shop.orders WHERE qty > $1 AND price < $2 AND paid = $3", []any{0, 2.5, false}, "b"},
			{"SELECT id FROM shop.orders WHERE placed = $2 AND day >= $1 LIMIT $3", []any{at, at, 1}, "b"},
			{"SELECT count(*) FROM shop.orders WHERE id = ANY ($1)", []any{[]string{"a", "b,", "c"}}, int64(2)},
			{"SELECT count(*) FROM shop.orders WHERE qty = ANY ($1)", []any{[]int64{3, 7, 8}}, int64(2)},
			{"SELECT count(*) FROM shop.orders WHERE id LIKE $1 OR id = $1", []any{"_"}, int64(4)},
			{"SELECT qty / $1 FROM shop.orders WHERE id = 'b'", []any{2}, int64(3)},
			{"SELECT $1::text", []any{"'; DROP VIEW x; --"}, "'; DROP VIEW x; --"},
			{"SELECT $1::bigint", []any{int64(math.MinInt64 + 1)}, int64(math.MinInt64 + 1)},
			{"SELECT $1::bytea", []any{[]byte{0, '\\', 0xff}}, []byte{0, '\\', 0xff}},
			{"SELECT $1::numeric::text", []any{"1234567890123456789012.000001"}, "1234567890123456789012.000001"},
			{"SELECT extract(epoch FROM $1::interval)::int", []any{90 * time.Minute}, int32(5400)},
			{"SELECT $1::int IS NULL", []any{nil}, true},
		} {
			got := reflect.New(reflect.TypeOf(tc.want))
			if err := c.QueryRow(t.Context(), tc.sql, tc.args...).Scan(got.Interface()); err != nil || !cmp.Equal(got.Elem().Interface(), tc.want) {
				t.Errorf("%s: %s: got %v (%v), want %v", mode, tc.sql, got.Elem(), err, tc.want)
			}
		}
	}
}

func TestPreparedStatementNoticesAWidenedColumn(t *testing.T) {
	s := start(t)
	c := connect(t, s.address())
	var most float64
	ask := func() error { return c.QueryRow(t.Context(), "SELECT max(qty) FROM shop.orders").Scan(&most) }
	expect.NoError(t, ask())
	s.post("/dbs/shop/colls/orders/docs", `{"id":"e","qty":7.5}`)
	if err := ask(); codeOf(err) != "0A000" {
		t.Fatalf("got %v and %v", most, err)
	}
	if expect.NoError(t, ask()); most != 7.5 {
		t.Errorf("got %v", most)
	}
}

// exchange sends messages and a Sync, and names the answers.
func (c client) exchange(messages ...pgproto3.FrontendMessage) string {
	frontend := c.PgConn().Frontend()
	for _, message := range append(messages, &pgproto3.Sync{}) {
		frontend.Send(message)
	}
	expect.NoError(c.t, frontend.Flush())
	var answers []string
	for {
		switch answer := must(frontend.Receive())(c.t).(type) {
		case *pgproto3.ReadyForQuery:
			return strings.Join(append(answers, string(answer.TxStatus)), " ")
		case *pgproto3.DataRow:
			answers = append(answers, string(answer.Values[0]))
		case *pgproto3.ErrorResponse:
			answers = append(answers, answer.Code)
		case *pgproto3.CommandComplete:
			answers = append(answers, "<"+string(answer.CommandTag)+">")
		default:
			answers = append(answers, reflect.TypeOf(answer).Elem().Name())
		}
	}
}

func TestPortals(t *testing.T) {
	c := connect(t, start(t).address())
	type messages = []pgproto3.FrontendMessage
	bind, two := &pgproto3.Bind{DestinationPortal: "p", PreparedStatement: "s"}, &pgproto3.Execute{Portal: "p", MaxRows: 2}
	for _, step := range []struct {
		send messages
		want string
	}{
		{messages{&pgproto3.Parse{Name: "s", Query: "FROM range(5)"}, bind, two}, "ParseComplete BindComplete 0 1 PortalSuspended I"},
		{messages{two, bind}, "34000 I"},
		{messages{&pgproto3.Parse{Query: "BEGIN"}, &pgproto3.Bind{}, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{}, bind, two},
			"ParseComplete BindComplete NoData <BEGIN> BindComplete 0 1 PortalSuspended T"},
		{messages{two, two, two}, "2 3 PortalSuspended 4 <SELECT 1> <SELECT 0> T"},
		{messages{&pgproto3.Parse{Query: " -- nothing"}, &pgproto3.Bind{}, &pgproto3.Execute{}}, "ParseComplete BindComplete EmptyQueryResponse T"},
		{messages{&pgproto3.Parse{Query: "SELECT $3"}, &pgproto3.Bind{Parameters: [][]byte{nil, nil, []byte("x")}}, &pgproto3.Execute{}},
			"ParseComplete BindComplete x <SELECT 1> T"},
		{messages{&pgproto3.Bind{}}, "08P01 E"},
		{messages{&pgproto3.Parse{Query: "SELECT 1; SELECT 2"}}, "42601 E"},
		{messages{&pgproto3.Parse{Name: "s", Query: "SELECT 1"}}, "42P05 E"},
		{messages{&pgproto3.Close{ObjectType: 'S', Name: "s"}, bind}, "CloseComplete 26000 E"},
	} {
		if got := c.exchange(step.send...); got != step.want {
			t.Fatalf("got %s, want %s", got, step.want)
		}
	}
}

func TestCursorsStream(t *testing.T) {
	c := connect(t, start(t).address())
	c.want("DECLARE c CURSOR FOR SELECT 1", "ERROR 25P01")
	c.want("BEGIN; DECLARE c NO SCROLL CURSOR FOR FROM range(1000000000000); FETCH 2 FROM c", "0; 1")
	c.want("MOVE 5000 IN c; FETCH c", "5002")
	c.want("DECLARE d CURSOR FOR FROM range(2); FETCH ALL d", "0; 1")
	c.want("COMMIT; FETCH c", "ERROR 34000")
	c.want("BEGIN; DECLARE a CURSOR FOR SELECT 1; DECLARE b CURSOR FOR SELECT 1; DECLARE c CURSOR FOR SELECT 1; DECLARE d CURSOR FOR SELECT 1", "")
	c.want("SELECT 1", "ERROR 54000")
}

func TestErrorAfterRows(t *testing.T) {
	c := connect(t, start(t).address())
	rows := must(c.Query(t.Context(), "SELECT CASE WHEN i < 3000000 THEN i ELSE error('late') END FROM range(4000000) r(i)"))(t)
	if _, err := pgx.CollectRows(rows, pgx.RowTo[int64]); codeOf(err) != "22023" {
		t.Errorf("got %v", err)
	}
	c.want("SELECT 1", "1")
}

func TestErrorsPointAtTheClientsText(t *testing.T) {
	c := connect(t, start(t).address())
	for _, marked := range []string{
		"SET jit = on; SELECT 'é', qty / 2,\n  price::numeric, ▸nope FROM shop.orders",
		"SELECT 7 / 2 /* é */ FROM shop.orders WHERE ▸ORDER BY 1",
		"SELECT 1 / ▸nope(2)",
		"SELECT ▸'open",
		"SET jit = on ▸off",
	} {
		before, after, _ := strings.Cut(marked, "▸")
		_, err := c.ask(before+after, nil)
		if failure, _ := errors.AsType[*pgconn.PgError](err); failure == nil || int(failure.Position) != len([]rune(before))+1 || strings.Contains(failure.Message, "LINE") {
			t.Errorf("%s: got %#v", marked, err)
		}
	}
}

func awaitAnswer(c client, sql, want string) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if got, _ := c.ask(sql, sameNumber); got == want {
			return
		} else if time.Now().After(deadline) {
			c.t.Fatalf("%s: got %s, want %s", sql, got, want)
		}
	}
}

func TestCancellation(t *testing.T) {
	s := start(t)
	c, watcher := connect(t, s.address()), connect(t, s.address())
	const running = "SELECT count(*) FROM sys.queries WHERE state = 'running' AND contains(sql, 'hash' || '(')"
	ended := make(chan error)
	go func() { _, err := c.Exec(t.Context(), endless); ended <- err }()
	awaitAnswer(watcher, running, "1")
	expect.NoError(t, c.PgConn().CancelRequest(t.Context()))
	if err := <-ended; codeOf(err) != "57014" {
		t.Errorf("got %v", err)
	}
	c.want("SET statement_timeout = '50ms'; "+endless, "ERROR 57014")

	go func() { _, err := c.Exec(context.Background(), "RESET statement_timeout; "+endless); ended <- err }()
	awaitAnswer(watcher, running, "1")
	must(c.PgConn().Conn().Write(must(new(pgproto3.Terminate).Encode(nil))(t)))(t) // as drivers do before they close
	expect.NoError(t, c.PgConn().Conn().Close())
	if <-ended == nil {
		t.Error("the query of a closed connection succeeded")
	}
	awaitAnswer(watcher, running, "0")
}

func TestPortalsHoldBoundedMemory(t *testing.T) {
	frontend := connect(t, start(t).address()).PgConn().Frontend()
	frontend.Send(&pgproto3.Parse{Query: "SELECT $1"})
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		frontend.Send(&pgproto3.Bind{DestinationPortal: name, Parameters: [][]byte{make([]byte, 15<<20)}})
	}
	frontend.Send(&pgproto3.Sync{})
	expect.NoError(t, frontend.Flush())
	for bound := 0; ; {
		switch message := must(frontend.Receive())(t).(type) {
		case *pgproto3.BindComplete:
			bound++
		case *pgproto3.ErrorResponse:
			if bound != 4 || !strings.Contains(message.Message, "64 MiB") {
				t.Errorf("after %d portals: %s", bound, message.Message)
			}
			return
		case *pgproto3.ReadyForQuery:
			t.Fatal("all were accepted")
		}
	}
}
