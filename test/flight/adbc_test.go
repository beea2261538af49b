//go:build interop

// Package flight tests Flight SQL with ADBC's driver for Python.
package flight

import (
	"os"
	"os/exec"
	"testing"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
)

func TestADBC(t *testing.T) {
	running := nodetest.Start(t, node.Config{})
	command := exec.CommandContext(t.Context(), "python3", "-B", "adbc_cases.py")
	command.Env = append(os.Environ(), "FRESHET_KEY="+string(running.Key), "FRESHET_URL="+running.URL, "FRESHET_GRPC="+running.GRPCAddress)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
