package query_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/encode"
)

func TestADescriptionIsThatOfTheResult(t *testing.T) {
	n := newNode(t)
	n.source.Create("db", "c").Put(`{"id":"a","n":1,"s":{"l":[1.5]}}`, `{"id":"b","n":2}`)
	n.flush()
	for _, c := range []struct{ sql, declared, types, values string }{
		{sql: `SELECT *, id, count(*) OVER () FROM db.c`},
		{sql: `SELECT 1::BIGNUM AS b, '1'::JSON, {a: ['x']}, NULL -- done`},
		{sql: `DESCRIBE db.c`},
		{sql: `SUMMARIZE db.c`},
		{sql: `SHOW TABLES`},
		{sql: `EXPLAIN ANALYZE FROM db.c`},
		{sql: `PIVOT (SELECT id, n FROM db.c) ON id USING sum(n)`},
		{`SELECT id, id FROM db.c WHERE n > $2 AND _ts > $1 LIMIT $3`, "", "TIMESTAMP WITH TIME ZONE,BIGINT,BIGINT", `["2020-01-01 00:00:00+01","0",5]`},
		{`SELECT ?, ? || 'x', n = ? FROM db.c`, "", "VARCHAR,VARCHAR,BIGINT", `["a","b","1"]`},
		{`SELECT id, '?' FROM db.c WHERE id LIKE $1 || '%' AND n > $2 LIMIT $3`, "", "VARCHAR,BIGINT,BIGINT", `["a","0",1]`},
		{`SELECT $1 AS a, $2 + 1 AS b, n * $3 AS c FROM db.c`, "DATE,SMALLINT,DOUBLE", "DATE,SMALLINT,DOUBLE", `["2020-01-01",1,"NaN"]`},
		{`SELECT strftime(_ts, $1), date_trunc($2, _ts) FROM db.c`, "VARCHAR,VARCHAR", "VARCHAR,VARCHAR", `["%Y","day"]`},
		{`SELECT id FROM db.c WHERE 1.5 > ? AND n = ANY (?::BIGINT[])`, "", "DECIMAL,BIGINT[]", `["1.25","[1, 2]"]`},
		{`SELECT id FROM db.c AT (VERSION => $1)`, "", "VARCHAR", `["0"]`},
	} {
		request := query.Request{SQL: c.sql, ParamTypes: strings.Split(c.declared, ",")}
		description, err := n.runner.Describe(t.Context(), request)
		if err != nil {
			t.Errorf("%s: %v", c.sql, err)
			continue
		}
		request.Params, request.ParamTypes = json.RawMessage(c.values), nil
		for _, param := range description.Params {
			request.ParamTypes = append(request.ParamTypes, param.Type)
		}
		result := must(n.runner.Query(t.Context(), request))(t)
		if strings.Join(request.ParamTypes, ",") != c.types || fmt.Sprint(description.Columns) != fmt.Sprint(result.Columns()) || !description.Schema.Equal(result.Schema()) {
			t.Errorf("%s takes %v and gives\n%v, and was described as\n%v", c.sql, request.ParamTypes, result.Columns(), description.Columns)
		}
		result.Close()
	}
	if _, err := n.runner.Describe(t.Context(), query.Request{SQL: `SELECT sum(i), error('ran') FROM range(1000000000000000) t(i)`}); err != nil {
		t.Errorf("describing ran the statement: %v", err)
	}
	if _, err := n.runner.Describe(t.Context(), query.Request{SQL: `SELECT nn FROM db.c`}); err == nil || !strings.Contains(err.Error(), "LINE 1: SELECT nn") {
		t.Errorf("an unknown column gave %v", err)
	}
}

func TestTypedParameters(t *testing.T) {
	n := newNode(t)
	for _, c := range [][3]string{
		{"integer", `" +7"`, `[["INTEGER",7]]`},
		{"BIGINT", `"1.5"`, "not a whole number"},
		{"BIGINT[]", `"[1, 2.5]"`, "not a whole number"},
		{"BIGINT", `"null"`, "not a whole number"},
		{"TINYINT", `300`, "300 is not a value of it"},
		{"DECIMAL", `"0.00000000000000000000000000000000000001"`, `[["DECIMAL(38,38)",0.00000000000000000000000000000000000001]]`},
		{"DECIMAL[]", `[1.5,20,null]`, `[["DECIMAL(3,1)[]",[1.5,20.0,null]]]`},
		{"DECIMAL", `"NaN"`, "cannot have the type"},
		{"DECIMAL(5,2)", `1`, `[["DECIMAL(5,2)",1.00]]`},
		{"DECIMAL(50,2)", `1`, "cannot have the type"},
		{"JSON", `{"a":1}`, `[["JSON",{"a":1}]]`},
		{"JSON", `"{oops"`, "not a value of it"},
		{"VARCHAR", `12.50`, `[["VARCHAR","12.50"]]`},
		{"VARCHAR[][]", `[["a, b"],[]]`, `[["VARCHAR[][]",[["a, b"],[]]]]`},
		{"DATE", `"2023-02-29"`, "not a value of it"},
		{"DATE", `null`, `[["DATE",null]]`},
		{"INT); DROP", `1`, "cannot have the type"},
	} {
		var got strings.Builder
		result, err := n.runner.Query(t.Context(), query.Request{SQL: "SELECT typeof($1), $1", Params: json.RawMessage("[" + c[1] + "]"), ParamTypes: c[:1]})
		if err == nil {
			err = encode.JSON(&got, result)
			result.Close()
		}
		if !strings.Contains(fmt.Sprint(&got, err), c[2]) {
			t.Errorf("%v gave %s, %v", c, &got, err)
		}
	}
}
