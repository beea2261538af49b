//go:build interop

package metrics_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/internal/expect"
)

func TestPromtoolAcceptsTheMetricsAndFiresTheAlerts(t *testing.T) {
	text, _ := scrapeBusyNode(t)
	for _, args := range [][]string{{"check", "metrics"}, {"check", "rules", examples + "alerts.yml"}, {"test", "rules", examples + "alerts_test.yml"}} {
		command := exec.CommandContext(t.Context(), "promtool", args...)
		command.Stdin = strings.NewReader(text)
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, output)
		}
	}
}

func TestEveryPanelHasDataInPrometheus(t *testing.T) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	if err := json.Unmarshal([]byte(readFile(t, examples+"dashboard.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}
	_, running := scrapeBusyNode(t)
	client, prometheus := restclient.New(running.URL, string(running.Key)), startPrometheus(t, running)
	variables := strings.NewReplacer("$__rate_interval", "1m", "$job", "freshet", "$node", ".*")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			expect.EventuallyNoError(t, panel.Title+" has data", func() error {
				// Latencies exist only where there is work between two scrapes.
				expect.NoError(t, client.Call(t.Context(), http.MethodPost, "/sql", map[string]string{"sql": "SELECT 1"}, nil))
				_, err := send(t, client, "PUT", "/dbs/shop/colls/or%22ders/docs/a", `{"id":"a"}`)
				expect.NoError(t, err)
				return hasNumber(t, prometheus, variables.Replace(target.Expr))
			})
		}
	}
}

func startPrometheus(t *testing.T, scraped *node.Node) *restclient.Client {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	expect.NoError(t, free.Close())
	dir := t.TempDir()
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), fmt.Appendf(nil,
		"scrape_configs: [{job_name: freshet, scrape_interval: 1s, authorization: {credentials: %q}, static_configs: [{targets: [%q]}]}]",
		string(scraped.Key), scraped.HTTPAddress), 0o600))
	command := exec.CommandContext(t.Context(), "prometheus",
		"--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+free.Addr().String())
	command.Dir, command.Stderr = dir, t.Output()
	expect.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // the test's end kills it
	return restclient.New("http://"+free.Addr().String(), "")
}

func hasNumber(t *testing.T, prometheus *restclient.Client, expression string) error {
	var answer struct {
		Data struct{ Result []struct{ Value [2]any } }
	}
	if err := prometheus.Call(t.Context(), http.MethodGet, "/api/v1/query?query="+url.QueryEscape(expression), nil, &answer); err != nil {
		return err
	}
	for _, series := range answer.Data.Result {
		if series.Value[1] != "NaN" {
			return nil
		}
	}
	return fmt.Errorf("%s gives %v", expression, answer.Data.Result)
}
