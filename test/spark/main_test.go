//go:build interop

// Package spark tests the engine spark against a real cluster of two workers, with the embedded engine as its judge.
package spark

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/spark/sparktest"
	"github.com/freshetdb/freshet/test/suite"
)

var (
	binary  process.Binary
	cluster *sparktest.Cluster
)

var full = flag.Bool("full", false, "also run the slow tests: all of TPC-H, the deaths of workers, and streams without deletion vectors")

// briefJVM leaves out the optimising compiler, which a short run on small tables does not repay.
const briefJVM = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"

func TestMain(m *testing.M) {
	flag.Parse()
	args := []string{"--cores", "1"}
	if !*full {
		args = append(args, "--conf", "spark.sql.shuffle.partitions=2",
			"--conf", "spark.driver.extraJavaOptions="+briefJVM, "--conf", "spark.executor.extraJavaOptions="+briefJVM)
	}
	var err error
	code := 1
	if cluster, err = sparktest.Start(context.Background(), args...); err == nil {
		code = suite.Main(m, &binary)
		err = cluster.Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func skipUnlessFull(t *testing.T) {
	t.Helper()
	if !*full {
		t.Skip("needs -full")
	}
}

// neverSyncing leaves it to each query to flush what it needs.
var neverSyncing = []string{"--sync-interval", "24h"}

type node struct {
	*suite.Node
	t *testing.T
}

// start runs a node. Flags may name another --spark.
func start(t *testing.T, flags ...string) node {
	t.Helper()
	return node{suite.Start(t, binary, append(append([]string{"--spark", cluster.Address}, neverSyncing...), flags...)...), t}
}

func (n node) put(container string, documents ...string) {
	n.t.Helper()
	result, err := n.REST.Container("db", container).Import(n.t.Context(), []byte(strings.Join(documents, "\n")+"\n"), bulk.Mode{Upsert: true})
	if err != nil || result.Stopped != nil || len(result.Failures) > 0 {
		n.t.Fatalf("import: %v, %+v", err, result)
	}
}

func (n node) create(container, lake string, documents ...string) {
	n.t.Helper()
	name, _ := json.Marshal(container)
	n.CreateContainer("db", fmt.Sprintf(`{"id":%s,"lake":{%s}}`, name, lake))
	if documents != nil {
		n.put(container, documents...)
	}
}

func (n node) remove(container, id string) {
	n.t.Helper()
	n.Send(http.MethodDelete, restclient.ContainerPath("db", container)+"/docs/"+id, "")
}

func numbered(from, to int, format string) (documents []string) {
	for i := from; i < to; i++ {
		documents = append(documents, fmt.Sprintf(format, i))
	}
	return documents
}

type answer struct {
	Columns []struct{ Name, Type string }
	Rows    [][]json.RawMessage
	Stats   struct{ FilesRead int }
}

func (a answer) text() string {
	text, _ := json.Marshal(a.Rows)
	return string(text)
}

func (n node) ask(ctx context.Context, engine string, request wire.SQLRequest) (a answer, err error) {
	request.Engine = engine
	err = n.REST.Call(ctx, http.MethodPost, "/sql", request, &a)
	return a, err
}

func (n node) onSpark(sql string) answer {
	n.t.Helper()
	a, err := n.ask(n.t.Context(), "spark", wire.SQLRequest{SQL: sql})
	if err != nil {
		n.t.Fatalf("%s: %v", sql, err)
	}
	return a
}

// agree asks Spark first, so that nothing else has prepared the tables, and wants the same names and cells of both engines.
func (n node) agree(sql string, params ...string) (spark, embedded answer) {
	n.t.Helper()
	request := wire.SQLRequest{SQL: sql, Params: json.RawMessage(strings.Join(params, ""))}
	spark, sparkErr := n.ask(n.t.Context(), "spark", request)
	embedded, embeddedErr := n.ask(n.t.Context(), "embedded", request)
	if err := errors.Join(sparkErr, embeddedErr); err != nil {
		n.t.Errorf("%s\nSpark: %v\nembedded: %v", sql, sparkErr, embeddedErr)
		return spark, embedded
	}
	if len(spark.Rows) != len(embedded.Rows) || len(spark.Columns) != len(embedded.Columns) {
		n.t.Errorf("%s\nSpark    %v %.2000s\nembedded %v %.2000s", sql, spark.Columns, spark.text(), embedded.Columns, embedded.text())
		return spark, embedded
	}
	for i, column := range embedded.Columns {
		if spark.Columns[i].Name != column.Name {
			n.t.Errorf("%s\nSpark calls %s %s", sql, column.Name, spark.Columns[i].Name)
		}
		for row := range embedded.Rows {
			if got, want := spark.Rows[row][i], embedded.Rows[row][i]; string(got) != string(want) {
				n.t.Errorf("%.200s\n%s in row %d: Spark has %s, and the embedded engine %s", sql, column.Name, row+1, got, want)
				break
			}
		}
	}
	return spark, embedded
}

func monitor[T any](t *testing.T, resource string) (value T) {
	t.Helper()
	expect.NoError(t, cluster.Monitor(t.Context(), resource, &value))
	return value
}

type executor struct {
	ID                                       string
	IsActive                                 bool
	ActiveTasks, CompletedTasks, FailedTasks int
}

// executors waits until each worker has one.
func executors(t *testing.T) (alive []executor) {
	t.Helper()
	suite.Eventually(t, "both workers run", func() error {
		alive = nil
		for _, e := range monitor[[]executor](t, "executors") {
			if e.ID != "driver" {
				alive = append(alive, e)
			}
		}
		if len(alive) != 2 {
			return fmt.Errorf("the executors are %+v", alive)
		}
		return nil
	})
	return alive
}
