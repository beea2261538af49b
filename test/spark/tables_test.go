//go:build interop

package spark

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/lake/laketest"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

func (n node) wantFile(container, pattern string) error {
	if found, _ := filepath.Glob(filepath.Join(n.Data, "lake", "db", container, pattern)); found == nil {
		return fmt.Errorf("db.%s has no file %s", container, pattern)
	}
	return nil
}

func TestSparkReadsEveryType(t *testing.T) {
	n := start(t)
	n.create("types", `"changeDataFeed":true,"pins":{"/money":"decimal(12,2)"}`,
		`{"id":"1","b":true,"i":-9223372036854775808,"huge":99999999999999999999999999999999999999,"f":0.1,"money":12.5,"day":"0001-01-01",`+
			`"at":"1500-03-01T01:02:03.123456Z","text":"é 😀 '\"\\","nothing":null,"s":{"a":{"b":[{"c":1},null,{"d":[[1.5],[]]}]}},"l":[],`+
			`"odd name,;{}()=":1,"dot.ted":{"back`+"`"+`tick":2},"Case":1,"case":2,"日本":3,"mixed":1,"_metadata":{"own":1}}`,
		`{"id":"2","b":false,"i":0,"huge":1,"f":1e300,"money":"misfit","day":"2024-02-29","at":"2024-01-01T00:00:00+02:00","s":{},"l":["x",null],"mixed":"one"}`,
		`{"id":"3"}`)
	spark, embedded := n.agree(`SELECT * FROM db.types ORDER BY id`)
	if !slices.Equal(spark.Columns, embedded.Columns) {
		t.Errorf("Spark has the types\n%v\nand the embedded engine\n%v", spark.Columns, embedded.Columns)
	}
	// Files are skipped by our statistics, which must hold for the extremes.
	n.agree(`SELECT id, _metadata.own, "dot.ted"."back` + "`" + `tick" FROM db.types WHERE i < 0 AND day < DATE '0002-01-01' AND "odd name,;{}()=" = 1
		AND "at" = TIMESTAMPTZ '1500-03-01 01:02:03.123456Z' AND huge > 1e30 AND money = 12.5 AND text > 'é'`)
	n.agree(`SELECT id, _seq, _ts, _doc::VARCHAR AS doc, _doc->>'$.s.a.b[0].c' AS c, _doc->>'mixed' AS mixed FROM documents('db.types') ORDER BY id`)

	const odd = "it's `a` *[name]%20 ${é}"
	n.create(odd, "", `{"id":"1","v":1}`)
	n.create("empty", "")
	n.agree(`SELECT v, (SELECT count(*) FROM db.empty) AS none, (SELECT count(*) FROM sys.containers WHERE container = 'types') AS listed
		FROM db."` + strings.ReplaceAll(odd, `"`, `""`) + `" t`)
}

func TestSparkFollowsATableThroughItsLife(t *testing.T) {
	n := start(t)
	const all = `SELECT * FROM db.c ORDER BY id`
	n.create("c", "", numbered(0, 3000, `{"id":"%d","v":%[1]d,"s":{"a":1}}`)...)
	n.CLI("flush")
	n.remove("c", "7")
	n.put("c", `{"id":"8","v":-8,"added":"x","s":{"b":2}}`)
	n.agree(all)
	n.WantSQL(`SELECT sum(deleted_rows) FROM sys.files WHERE in_lake`, `[[2]]`) // few enough for a vector within the log

	for i := 0; n.wantFile("c", "_delta_log/*.checkpoint.parquet") != nil; i++ {
		n.remove("c", fmt.Sprint(100+i))
		n.CLI("flush")
	}
	n.put("c", numbered(1, 300, `{"id":"%d5","v":0}`)...)
	n.agree(all)
	expect.NoError(t, n.wantFile("c", "deletion_vector*"))

	n.put("c", `{"id":"10","v":0.5,"s":{"a":"now text"}}`)
	n.agree(all)
	n.agree(`SELECT sum(old.v) AS old, sum(new.v) AS new, count(*) FROM db.c old AT (VERSION => 0) LEFT JOIN db.c new AT (TIMESTAMP => now()) USING (id)`)

	// Spark remembers a table by its folder, which a container of the same name takes over.
	n.Send(http.MethodDelete, restclient.ContainerPath("db", "c"), "")
	n.create("c", `"deletionVectors":false,"timeTravelSeconds":0`, `{"id":"1","other":true}`, `{"id":"2"}`)
	n.agree(all)
}

func TestSparkReadsViewsAndExternalTables(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"sales/year=2023/a [1].csv": "item,price,note\n1,2.5,\"two\nlines, \"\"quoted\"\"\"\n2,,\"\"\n",
		"sales/year=2024/b.csv":     "price;item\n4.25;1\n",
		"events.jsonl":              `{"n":1,"s":{"a b":[1,2]},"at":"2024-01-02"}` + "\n" + `{"n":2}` + "\n",
	} {
		expect.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		expect.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	n := start(t, "--external", "files="+dir)
	n.create("items", "", `{"id":"1","n":1,"name":"one"}`, `{"id":"2","n":2,"name":"two"}`)
	n.SQL(`CREATE EXTERNAL TABLE db.sales WITH (DATA_SOURCE = files, LOCATION = 'sales/', FILE_FORMAT = CSV)`)
	n.SQL(`CREATE EXTERNAL TABLE db.copy WITH (DATA_SOURCE = files, LOCATION = 'copy/', FILE_FORMAT = PARQUET) AS SELECT n, _ts, {'l': [n]} AS s FROM db.items`)
	n.SQL(`CREATE VIEW db.sold(what, year, price, note) AS SELECT reverse(name), year, price, note FROM db.sales JOIN db.items ON item = n`)
	n.agree(`SELECT * FROM db.sold ORDER BY ALL`)
	n.agree(`SELECT * FROM db.copy c JOIN OPENROWSET(BULK 'events.jsonl', DATA_SOURCE = 'files') e ON c.n = e.n ORDER BY c.n`)
	n.agree(`SELECT count(*) FROM db.sales WHERE year = 2023`)
}

func TestSparkReadsALakeOnS3(t *testing.T) {
	server := laketest.StartS3(t)
	location, err := url.Parse(server.URL)
	expect.NoError(t, err)
	settings := []string{
		"fs.s3a.endpoint=" + location.Query().Get("endpoint"), "fs.s3a.endpoint.region=" + location.Query().Get("region"),
		"fs.s3a.path.style.access=true",
	}
	for _, variable := range server.Env {
		name, value, _ := strings.Cut(variable, "=")
		if key := map[string]string{"AWS_ACCESS_KEY_ID": "access", "AWS_SECRET_ACCESS_KEY": "secret"}[name]; key != "" {
			settings = append(settings, "fs.s3a."+key+".key="+value)
		}
	}
	described, err := process.NewNode(binary, filepath.Join(t.TempDir(), "data"),
		append([]string{"--lake", server.URL, "--spark", cluster.Address + "/;" + strings.Join(settings, ";")}, neverSyncing...)...)
	expect.NoError(t, err)
	described.Env = server.Env
	n := node{suite.Run(t, described), t}
	n.create("on s3", "", numbered(0, 3000, `{"id":"%d","v":%[1]d}`)...)
	n.CLI("flush")
	n.put("on s3", numbered(1, 300, `{"id":"%d5","v":0}`)...)
	n.agree(`SELECT * FROM db."on s3" ORDER BY id`)
}
