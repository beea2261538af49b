package api

import (
	"os"
	"path/filepath"
	"testing"
)

func TestBallastGoesOnAFullDiskAndReturnsOnlyWithRoomToSpare(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ballast")
	for _, step := range []struct {
		free uint64
		kept bool
	}{{1 << 30, true}, {ballastBytes, true}, {0, false}, {ballastBytes, false}, {1 << 30, true}} {
		if err := keepBallast(path, step.free); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(path); (err == nil) != step.kept {
			t.Errorf("with %d bytes free, the ballast is there: %t", step.free, err == nil)
		}
	}
}
