package flight_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	"github.com/freshetdb/freshet/api/restclient"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// shop is a client of a node with shop.orders and staff.pay.
type shop struct {
	*flightsql.Client
	t    *testing.T
	ctx  context.Context
	key  auth.Secret
	rest *restclient.Client
}

func openShop(t *testing.T) shop {
	running := nodetest.Start(t, node.Config{})
	s := shop{t: t, key: running.Key, rest: restclient.New(running.URL, string(running.Key))}
	for _, made := range [][2]string{
		{"/dbs", `{"id":"shop"}`}, {"/dbs/shop/colls", `{"id":"orders"}`}, {"/dbs", `{"id":"staff"}`}, {"/dbs/staff/colls", `{"id":"pay"}`}, {"/dbs", `{"id":"void"}`},
		{"/dbs/shop/colls/orders/docs", `{"id":"a","n":1,"to":{"city":"Köln"},"items":[{"sku":"x"},{"sku":"y"}]}`},
		{"/dbs/shop/colls/orders/docs", `{"id":"b","n":2}`},
	} {
		check(s.rest.Call(t.Context(), http.MethodPost, made[0], json.RawMessage(made[1]), nil))
	}
	s.Client = must(flightsql.NewClient(running.GRPCAddress, nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() { _ = s.Close() })
	return s.as(running.Key)
}

func (s shop) as(key auth.Secret, headers ...string) shop {
	s.ctx = metadata.AppendToOutgoingContext(s.t.Context(), append(headers, "authorization", "Bearer "+string(key))...)
	return s
}

func (s shop) newKey(key auth.Key) auth.Secret {
	check(s.rest.Call(s.t.Context(), http.MethodPost, "/keys", key, &key))
	return key.Secret
}

// read gives a result's rows as JSON arrays, or else the code and the message of its error.
func (s shop) read(info *flight.FlightInfo, err error) string {
	var reader *flight.Reader
	if err == nil {
		reader, err = s.DoGet(s.ctx, info.Endpoint[0].Ticket)
	}
	var rows []string
	if err == nil {
		defer reader.Release()
		for reader.Next() {
			for i := range int(reader.RecordBatch().NumRows()) {
				var row []any
				for _, column := range reader.RecordBatch().Columns() {
					row = append(row, column.GetOneForMarshal(i))
				}
				rows = append(rows, string(must(json.Marshal(row))))
			}
		}
		err = reader.Err()
	}
	if err != nil {
		return fmt.Sprint(status.Code(err), ": ", err)
	}
	return strings.Join(rows, " ")
}

func (s shop) ask(sql string) string { return s.read(s.Execute(s.ctx, sql)) }

func (s shop) want(got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("\n got %.400s\nwant %s", got, want)
	}
}

func (s shop) wantError(got string, code codes.Code, text string) {
	s.t.Helper()
	if !strings.HasPrefix(got, code.String()) || !strings.Contains(got, text) {
		s.t.Errorf("got %.400s, want %v with %q", got, code, text)
	}
}

func row(text string, fields ...arrow.Field) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(text))
	check(err)
	return batch
}

func TestStatements(t *testing.T) {
	s := openShop(t)
	s.want(s.ask(`SELECT id, "to", items FROM shop.orders ORDER BY id`), `["a",{"city":"Köln"},[{"sku":"x"},{"sku":"y"}]] ["b",null,null]`)
	s.want(s.ask(`SELECT id FROM shop.orders WHERE false`), "")
	s.want(s.as(s.key, "database", "shop", "engine", "embedded").ask(`SELECT count(*) FROM orders`), "[2]")
	s.want(s.as(s.key, "timezone", "Asia/Tokyo").ask(`SELECT hour(TIMESTAMPTZ '2020-01-01 00:00:00Z')`), "[9]")
	s.wantError(s.as(s.key, "engine", "steam").ask(`SELECT 1`), codes.InvalidArgument, `no engine "steam"`)
	s.wantError(s.ask(`SELECT nn FROM shop.orders`), codes.InvalidArgument, `no column "nn"`)
	s.wantError(s.ask(`SELECT if(i < 900000, i, error('late')) FROM range(1000000) t(i)`), codes.InvalidArgument, "late")

	must(s.ExecuteUpdate(s.ctx, `CREATE VIEW shop.big AS SELECT id FROM shop.orders WHERE n > 1`))
	s.want(s.ask(`FROM shop.big`), `["b"]`)
	s.want(s.ask(`DROP VIEW shop.big`), "")
	s.wantError(s.ask(`FROM shop.big`), codes.InvalidArgument, "shop.big")
}

func TestSmallBatchesAreMergedWithoutChange(t *testing.T) {
	s := openShop(t)
	const rows, values = 20000, `SELECT i, if(i % 3 = 0, NULL, i % 2 = 0), {'a': if(i % 5 = 0, NULL, 'v' || i), 'l': range(i % 3)}, MAP {i: [i]},
		[i, 1]::BIGINT[2], (i / 8)::DECIMAL(20,3), to_days(i::INT), ['x', 'y'][1 + i % 2]::ENUM('x', 'y'), NULL`
	for _, more := range []string{"", ", union_value(n := i)"} {
		var pieces []string
		for from := 0; from < rows; from += 2000 {
			pieces = append(pieces, s.ask(fmt.Sprintf("%s%s FROM range(%d, %d) t(i)", values, more, from, from+2000)))
		}
		whole := s.ask(fmt.Sprintf("%s%s FROM range(%d) t(i)", values, more, rows))
		if !strings.HasPrefix(whole, "[0,null,") || whole != strings.Join(pieces, " ") {
			t.Errorf("the rows differ from those of one batch each: %.300s", whole)
		}
	}
}

func TestWideRowsFitTheDefaultMessageSize(t *testing.T) {
	s := openShop(t)
	reader := must(s.DoGet(s.ctx, must(s.Execute(s.ctx, `SELECT i, [repeat('x', if(i < 20, 900000, 10))] FROM range(2000) t(i)`)).Endpoint[0].Ticket))
	defer reader.Release()
	var sum, bytes int64
	for reader.Next() {
		lists := reader.RecordBatch().Column(1).(*array.List)
		for i, n := range reader.RecordBatch().Column(0).(*array.Int64).Values() {
			start, _ := lists.ValueOffsets(i)
			sum, bytes = sum+n, bytes+int64(len(lists.ListValues().ValueStr(int(start))))
		}
	}
	if reader.Err() != nil || sum != 1999*1000 || bytes != 20*900000+1980*10 {
		t.Errorf("the sum is %d over %d bytes: %v", sum, bytes, reader.Err())
	}
}

func TestPreparedStatements(t *testing.T) {
	s := openShop(t)
	prepared := must(s.Prepare(s.ctx, `SELECT id, n FROM shop.orders WHERE n >= ? AND id <> ?`))
	s.want(fmt.Sprint(prepared.ParameterSchema().Field(0).Type, prepared.ParameterSchema().Field(1).Type, prepared.DatasetSchema().Field(1).Type), "int64 utf8 int64")
	s.wantError(s.read(prepared.Execute(s.ctx)), codes.InvalidArgument, "no value for $1")
	fields := []arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Float64}, {Name: "id", Type: arrow.BinaryTypes.String}}
	for params, want := range map[string]string{`[{"n":1.25,"id":"' OR true --"}]`: `["b",2]`, `[{"n":1,"id":"b"}]`: `["a",1]`} {
		prepared.SetParameters(row(params, fields...))
		s.want(s.read(prepared.Execute(s.ctx)), want)
	}
	prepared.SetParameters(row(`[{"n":1,"id":""},{"n":2,"id":""}]`, fields...))
	s.wantError(s.read(prepared.Execute(s.ctx)), codes.InvalidArgument, "one row of parameters")
	prepared.SetParameters(row(`[{"n":1,"id":"`+strings.Repeat("x", 3<<20)+`"}]`, fields...))
	s.wantError(s.read(prepared.Execute(s.ctx)), codes.InvalidArgument, "may have 2 MiB")
	check(prepared.Close(s.ctx))

	named := must(s.Prepare(s.ctx, `SELECT $id, $n`))
	named.SetParameters(row(`[{"n":1.5,"id":"x"}]`, fields...))
	s.want(s.read(named.Execute(s.ctx)), `["x",1.5]`)
}

func TestParametersKeepTheirValuesAndTypes(t *testing.T) {
	s := openShop(t)
	prepared := must(s.Prepare(s.ctx, `SELECT typeof(v) || ' ' || coalesce(v::VARCHAR, 'null') FROM (SELECT $1 AS v)`))
	deep := arrow.PrimitiveTypes.Int8
	for range 40 {
		deep = arrow.ListOf(deep)
	}
	for _, c := range []struct {
		of          arrow.DataType
		value, want string
	}{
		{arrow.PrimitiveTypes.Int32, `null`, "INTEGER null"},
		{arrow.PrimitiveTypes.Uint64, `18446744073709551615`, "UBIGINT 18446744073709551615"},
		{arrow.PrimitiveTypes.Float64, `0.1`, "DOUBLE 0.1"},
		{arrow.PrimitiveTypes.Float64, `"-Inf"`, "DOUBLE -inf"},
		{arrow.FixedWidthTypes.Boolean, `true`, "BOOLEAN true"},
		{&arrow.Decimal128Type{Precision: 38, Scale: 9}, `"12345678901234567890123456789.123456789"`, "DECIMAL(38,9) 12345678901234567890123456789.123456789"},
		{arrow.BinaryTypes.LargeString, `"é'"`, "VARCHAR é'"},
		{arrow.BinaryTypes.Binary, `"AFz/"`, `BLOB \\x00\\x5C\\xFF`},
		{arrow.FixedWidthTypes.Date32, `"2024-02-29"`, "DATE 2024-02-29"},
		{arrow.FixedWidthTypes.Time64us, `"01:02:03.000004"`, "TIME 01:02:03.000004"},
		{&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "Asia/Tokyo"}, `1`, "TIMESTAMP WITH TIME ZONE 1970-01-01 00:00:00.000001+00"},
		{&arrow.TimestampType{Unit: arrow.Nanosecond}, `1`, "TIMESTAMP_NS 1970-01-01 00:00:00.000000001"},
		{arrow.FixedWidthTypes.Duration_ms, `1500`, "INTERVAL 00:00:01.5"},
		{arrow.ListOf(arrow.BinaryTypes.String), `["a, b",null]`, "VARCHAR[] ['a, b', NULL]"},
		{arrow.ListOf(arrow.FixedWidthTypes.Date32), `[]`, "DATE[] []"},
		{arrow.StructOf(arrow.Field{Name: "a", Type: arrow.PrimitiveTypes.Int64}), `{"a":1}`, "STRUCT(a BIGINT) {'a': 1}"},
	} {
		prepared.SetParameters(row(`[{"0":`+c.value+`}]`, arrow.Field{Name: "0", Type: c.of, Nullable: true}))
		s.want(s.read(prepared.Execute(s.ctx)), `["`+c.want+`"]`)
	}
	prepared.SetParameters(row(`[{"0":[]}]`, arrow.Field{Name: "0", Type: deep}))
	s.wantError(s.read(prepared.Execute(s.ctx)), codes.InvalidArgument, "32 levels")
}

func TestCatalog(t *testing.T) {
	s := openShop(t)
	must(s.ExecuteUpdate(s.ctx, `CREATE VIEW shop."a ""view" AS SELECT n FROM shop.orders`))
	s.want(s.read(s.GetCatalogs(s.ctx)), "")
	s.want(s.read(s.GetDBSchemas(s.ctx, &flightsql.GetDBSchemasOpts{})), `[null,"shop"] [null,"staff"] [null,"void"]`)
	s.want(s.read(s.GetDBSchemas(s.ctx, &flightsql.GetDBSchemasOpts{DbSchemaFilterPattern: new("_t%")})), `[null,"staff"]`)
	s.want(s.read(s.GetTables(s.ctx, &flightsql.GetTablesOpts{DbSchemaFilterPattern: new("shop")})), `[null,"shop","a \"view","VIEW"] [null,"shop","orders","TABLE"]`)
	s.want(s.read(s.GetTables(s.ctx, &flightsql.GetTablesOpts{Catalog: new("other")})), "")
	s.want(s.read(s.GetTableTypes(s.ctx)), `["TABLE"] ["VIEW"]`)
	s.want(s.read(s.GetPrimaryKeys(s.ctx, flightsql.TableRef{Table: "orders"})), "")
	s.want(s.read(s.GetSqlInfo(s.ctx, []flightsql.SqlInfo{flightsql.SqlInfoFlightSqlServerName, 99999})), `[0,[0,"Freshet"]]`)
	s.want(s.read(s.GetXdbcTypeInfo(s.ctx, new(int32(8))))[:11], `["DOUBLE",8`)

	var view []any
	check(json.Unmarshal([]byte(s.read(s.GetTables(s.ctx, &flightsql.GetTablesOpts{TableTypes: []string{"VIEW"}, IncludeSchema: true}))), &view))
	var encoded []byte
	check(json.Unmarshal(must(json.Marshal(view[4])), &encoded))
	s.want(must(flight.DeserializeSchema(encoded, memory.DefaultAllocator)).Field(0).String(), "n: type=int64, nullable")
}

func TestATicketGivesNoRights(t *testing.T) {
	s := openShop(t)
	ticket := must(s.Execute(s.ctx, `SELECT count(*) FROM shop.orders`))
	staff := s.as(s.newKey(auth.Key{Name: "staff", Database: "staff", ReadOnly: true}))
	s.wantError(staff.read(ticket, nil), codes.InvalidArgument, "shop.orders")
	s.wantError(s.as("d3Jvbmc=").read(ticket, nil), codes.Unauthenticated, "key is wrong")
	s.wantError(s.as("d3Jvbmc=").read(s.GetCatalogs(t.Context())), codes.Unauthenticated, "no key")
	s.wantError(staff.ask(`CREATE VIEW staff.v AS SELECT 1`), codes.PermissionDenied, "")
	s.want(staff.read(s.GetTables(staff.ctx, &flightsql.GetTablesOpts{})), `[null,"staff","pay","TABLE"]`)
	s.want(staff.read(s.GetDBSchemas(staff.ctx, &flightsql.GetDBSchemasOpts{})), `[null,"staff"]`)

	s.ctx = must(s.Client.Client.AuthenticateBasicToken(t.Context(), "anyone", string(s.key)))
	s.want(s.read(ticket, nil), "[2]")
	if _, err := s.Client.Client.AuthenticateBasicToken(t.Context(), "anyone", "wrong"); err == nil {
		t.Error("a wrong password logged in")
	}
}

func TestAStreamCanBeEnded(t *testing.T) {
	s := openShop(t)
	for text, end := range map[string]func(shop, *flight.FlightInfo){
		"cancelled by its client": func(s shop, info *flight.FlightInfo) {
			s.want(must(s.CancelFlightInfo(s.ctx, &flight.CancelFlightInfoRequest{Info: info})).Status.String(), flight.CancelStatusCancelled.String())
		},
		"has been revoked": func(s shop, _ *flight.FlightInfo) {
			check(s.rest.Call(t.Context(), http.MethodDelete, "/keys/has", nil, nil))
		},
	} {
		s := s.as(s.newKey(auth.Key{Name: strings.Fields(text)[0]}))
		info := must(s.Execute(s.ctx, `FROM range(1000000000000)`))
		reader := must(s.DoGet(s.ctx, info.Endpoint[0].Ticket))
		end(s, info)
		for reader.Next() {
			continue
		}
		if reader.Err() == nil || !strings.Contains(reader.Err().Error(), text) {
			t.Errorf("ended with %v, want %q", reader.Err(), text)
		}
		reader.Release()
	}
}

func TestBadMessagesAreRefused(t *testing.T) {
	s := openShop(t)
	for _, ticket := range []string{"", "freshet1{", "nonsense"} {
		s.wantError(s.read(&flight.FlightInfo{Endpoint: []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: []byte(ticket)}}}}, nil), codes.InvalidArgument, "")
	}
	for _, data := range []*flight.FlightData{{}, {DataHeader: []byte{1}}, {DataHeader: []byte("not a flatbuffer at all")}} {
		put := must(s.Client.Client.DoPut(s.ctx))
		check(put.Send(data))
		check(put.CloseSend())
		if _, err := put.Recv(); status.Code(err) != codes.InvalidArgument {
			t.Errorf("%v gave %v", data, err)
		}
	}
	s.want(s.ask("SELECT 1"), "[1]")
}
