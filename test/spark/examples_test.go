//go:build interop

package spark

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/test/process"
)

const examples = "../../examples/dataframes/"

type shop struct{ node }

func openShop(t *testing.T) shop {
	n := start(t)
	n.CreateContainer("shop", `{"id":"orders","lake":{"changeDataFeed":true}}`)
	n.CLI("import", "shop.orders", examples+"orders.jsonl")
	n.CLI("import", "shop.customers", examples+"customers.jsonl")
	n.CLI("flush")
	return shop{n}
}

func (s shop) try(script string, args ...string) (string, error) {
	command := exec.CommandContext(s.t.Context(), "python3", append([]string{"-B", "-W", "ignore", examples + script}, args...)...)
	command.Env = append(command.Environ(), "FRESHET_URL="+s.URL(), "FRESHET_KEY="+s.Key, "SPARK_REMOTE="+cluster.Address)
	return process.Output(command)
}

func (s shop) want(want, script string, args ...string) {
	s.t.Helper()
	if got, err := s.try(script, args...); err != nil || got != want {
		s.t.Fatalf("%s: %v\ngot\n%swant\n%s", script, err, got, want)
	}
}

// amend deletes an order, and moves another to a new customer with a property that none had.
func (s shop) amend() {
	s.Send(http.MethodDelete, "/dbs/shop/colls/orders/docs/5", "")
	s.Send(http.MethodPut, "/dbs/shop/colls/orders/docs/2", `{"id":"2","customer":"bo","gift":true,"items":[{"sku":"pot","quantity":2,"cents":3200}]}`)
}

func TestTheRevenueExamples(t *testing.T) {
	s := openShop(t)
	// The deltalake package goes wrong with deletion vectors only past a few thousand rows.
	var more strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&more, `{"id":"m%d","customer":"cy","items":[{"sku":"bag","quantity":1,"cents":%[1]d}]}`+"\n", i)
	}
	s.Send(http.MethodPost, "/dbs/shop/colls/orders/import", more.String())
	s.CLI("flush")
	s.Send(http.MethodDelete, "/dbs/shop/colls/orders/docs/m15000", "")
	s.amend()
	want := fmt.Sprintf("country,sku,cents\nGB,bag,%d\nGB,cup,900\nGB,tea,1350\nSE,cup,10800\nSE,pot,16000\n", 19999*20000/2-15000)
	for _, library := range []string{"polars", "pandas", "spark"} {
		s.want(want, library+"_revenue.py")
	}
}

func TestTheScoringExample(t *testing.T) {
	s := openShop(t)
	s.CreateContainer("shop", `{"id":"scores"}`)
	s.want("", "spark_score.py")
	s.WantSQL(`SELECT count(*), min(risk) FILTER (returned) > max(risk) FILTER (NOT returned) FROM shop.scores JOIN shop.orders USING (id)`, `[[6,true]]`)

	// A refused document comes with status 207, which is no error to an HTTP client.
	upsert := exec.CommandContext(t.Context(), "python3", "-B", "-c", `import freshet; freshet.Database("shop").upsert("scores", ['{"id":"a"}', '{"id":7}'])`)
	upsert.Dir, upsert.Env = examples, append(upsert.Environ(), "FRESHET_URL="+s.URL(), "FRESHET_KEY="+s.Key)
	if _, err := process.Output(upsert); err == nil || !strings.Contains(err.Error(), `: {"id":7}`) {
		t.Errorf("storing a bad document gave %v", err)
	}
}

func TestTheStreamingExampleResumes(t *testing.T) {
	s, checkpoint := openShop(t), t.TempDir()
	s.CreateContainer("shop", `{"id":"totals"}`)
	const totals = `SELECT id, orders, cents FROM shop.totals ORDER BY id`
	s.want("", "spark_totals.py", checkpoint)
	s.WantSQL(totals, `[["ada",2,5000],["bo",2,20400],["cy",2,29250]]`)
	s.amend()
	s.Send(http.MethodDelete, "/dbs/shop/colls/orders/docs/4", "")
	s.want("", "spark_totals.py", checkpoint)
	// A run that began anew would not know of cy.
	s.WantSQL(totals, `[["ada",1,1800],["bo",3,26800],["cy",0,0]]`)
}
