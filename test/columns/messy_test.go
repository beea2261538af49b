package columns

import (
	"strconv"
	"testing"

	"github.com/freshetdb/freshet/test/suite"
)

// messyColumns are the values of testdata/messy.jsonl by column, in the order of the ids.
var messyColumns = []struct{ name, values string }{
	{"Country", `["Japan",null,"Japan","Japan"]`},
	{"country_1", `[null,"peru",null,null]`},
	{"wei", `[9007199254740993,18446744073709551616,-7000000000000000000000000000001,null]`},
	{"price", `[1,0.1,null,null]`},
	{"code", `["7","007","0.50","true"]`},
	{"zero", `[0,null,null,null]`},
	{"Unit Price (€)", `[2,null,null,null]`},
	{"a,b;{}()=", `[null,false,null,null]`},
	{"_1", `[null,null,"",null]`},
	{"tags", `[{"http.method":"GET","Http.Method_1":null},{"http.method":null,"Http.Method_1":null},{"http.method":"GET","Http.Method_1":"PUT"},null]`},
	{"at", `["2024-05-01T10:00:00Z","2024-05-01T10:00:00.000001Z",null,null]`},
	{"grid", `[[[1,2],[3]],[[],null],[[0.5]],null]`},
	{"items", `[[{"n":1,"late":null}],[],[{"n":2,"late":"x"},null],null]`},
	{"note", `[null,null,null,"cut \\ud83d"]`},
}

func startMessy(t *testing.T) *suite.Node {
	t.Helper()
	node := start(t)
	node.CLI("import", "db.messy", "testdata/messy.jsonl")
	return node
}

func TestMessyDocumentsKeepTheirValues(t *testing.T) {
	node := startMessy(t)
	check := func(inLake bool) {
		t.Helper()
		for _, column := range messyColumns {
			node.WantSQL(`SELECT list("`+column.name+`" ORDER BY id) FROM db.messy`, "[["+column.values+"]]")
		}
		node.WantSQL(`SELECT list("any" ORDER BY id), sum(wei) FROM db.messy`, `[[[1,{"a":[1]},"one",null],-6999999999981544248727035707392]]`)
		node.WantSQL("SELECT DISTINCT in_lake FROM sys.files", "[["+strconv.FormatBool(inLake)+"]]")
	}
	check(false)
	node.CLI("flush")
	check(true)
	node.Restart()
	check(true)
}
