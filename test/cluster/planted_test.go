//go:build interop

package cluster

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/cluster/faults"
	"github.com/freshetdb/freshet/test/cluster/validate"
	"github.com/freshetdb/freshet/test/process"
)

// plant makes the go commands of this test see a source file with one passage replaced. The tree is not touched.
func plant(t *testing.T, file, passage, replacement string) {
	t.Helper()
	original, err := filepath.Abs(filepath.Join("..", "..", file))
	expect.NoError(t, err)
	source, err := os.ReadFile(original)
	expect.NoError(t, err)
	if count := strings.Count(string(source), passage); count != 1 {
		t.Fatalf("%s has %q %d times: the plant must follow the code", file, passage, count)
	}
	dir := t.TempDir()
	planted, overlay := filepath.Join(dir, "planted.go"), filepath.Join(dir, "overlay.json")
	expect.NoError(t, os.WriteFile(planted, []byte(strings.Replace(string(source), passage, replacement, 1)), 0o600))
	mapping, err := json.Marshal(map[string]any{"Replace": map[string]string{original: planted}})
	expect.NoError(t, errors.Join(err, os.WriteFile(overlay, mapping, 0o600)))
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -overlay="+overlay)
}

func wantCaught(t *testing.T, fault faults.Fault, verdicts ...error) {
	t.Helper()
	planted, err := process.Build(t.Context(), t.TempDir())
	expect.NoError(t, err)
	// Whether a client meets the fault is a matter of chance, so there may be several runs.
	for run := 0; len(verdicts) > 0; run++ {
		if run == 5 {
			t.Fatalf("the suite did not find that %v; it last said: %v", verdicts, err)
		}
		if !t.Run("history", func(t *testing.T) { err = runFaults(t, planted, 3, 4, []faults.Fault{fault}) }) {
			return
		}
		t.Logf("verdict: %.200v", err)
		verdicts = slices.DeleteFunc(verdicts, func(verdict error) bool { return errors.Is(err, verdict) })
	}
}

func TestPlantedReadWithoutBarrierIsCaught(t *testing.T) {
	plant(t, "api/consistency.go", "s.raft.Barrier(ctx)", "ctx.Err()")
	wantCaught(t, faults.IsolateLeader, validate.ErrLinearizable, validate.ErrStaleSQL)
}

// The fence is that a commit's name must be free. Put takes it regardless.
func TestPlantedLakeCommitWithoutFenceIsCaught(t *testing.T) {
	plant(t, "lake/commit.go", "t.lake.store.Create(", "t.lake.store.Put(")
	wantCaught(t, faults.PauseLeaderInCommit, validate.ErrLake)
}

func TestPlantedAcknowledgementBeforeSyncIsCaught(t *testing.T) {
	plant(t, "raft/logstore/append.go", "return seg.file.Sync()", "return nil")
	wantCaughtByPowerCuts(t)
}

func TestPlantedCheckpointBeforeSyncIsCaught(t *testing.T) {
	plant(t, "docstore/checkpoint.go", "feed.Sync()", "feed.Flush()")
	wantCaughtByPowerCuts(t)
}

func wantCaughtByPowerCuts(t *testing.T) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-run", "/^1_", "./powercut").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "an acknowledged write is lost") {
		t.Fatalf("the power cuts found nothing: %v\n%s", err, output)
	}
}
