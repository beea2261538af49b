package cluster

import (
	"bufio"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/process"
)

func TestExampleScriptStartsStopsAndResumes(t *testing.T) {
	t.Parallel()
	host, dir := rig.Host(t), filepath.Join(t.TempDir(), "my cluster")
	ids := map[string]bool{}
	for run := 1; run <= 2; run++ {
		script := process.Binary("../../examples/cluster/run.sh").Command(bounded(t),
			[]string{"FRESHET=" + string(binary), "CLUSTER_HOST=" + host, "XDG_CACHE_HOME=" + t.TempDir()}, dir)
		script.Stderr = t.Output()
		script.Cancel = func() error { return script.Process.Signal(syscall.SIGTERM) }
		output, err := script.StdoutPipe()
		expect.NoError(t, err)
		expect.NoError(t, script.Start())
		for lines := bufio.NewScanner(output); !strings.Contains(lines.Text(), "export FRESHET_URL"); {
			if !lines.Scan() {
				t.Fatalf("the script ended early: %v", script.Wait())
			}
		}

		key, err := os.ReadFile(filepath.Join(dir, "key"))
		expect.NoError(t, err)
		var status wire.Status
		expect.NoError(t, restclient.New("http://"+host+":8281", string(key)).Call(bounded(t), http.MethodGet, "/status", nil, &status))
		for _, member := range status.Members {
			ids[member.ID] = true
		}
		if len(ids) != 3 {
			t.Errorf("run %d has the members %+v", run, status.Members)
		}

		expect.NoError(t, script.Cancel())
		expect.NoError(t, script.Wait())
		for _, name := range []string{"node0.log", "node1.log", "node2.log"} {
			if log, err := os.ReadFile(filepath.Join(dir, name)); strings.Count(string(log), "Freshet has stopped.") != run {
				t.Fatalf("%s did not stop cleanly: %v\n%s", name, err, log)
			}
		}
	}
}
