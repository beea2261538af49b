// Package nodetest runs a whole node inside a test's own process.
package nodetest

import (
	"testing"

	"github.com/freshetdb/freshet/api/node"
)

// Start runs a node until the test ends. The data folder is a new one unless config names it.
func Start(t testing.TB, config node.Config) *node.Node {
	t.Helper()
	if config.Data == "" {
		config.Data = t.TempDir()
	}
	running, err := node.Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := running.Close(); err != nil {
			t.Error(err)
		}
	})
	if err := running.AwaitReady(t.Context()); err != nil {
		t.Fatal(err)
	}
	return running
}
