//go:build interop

package sdks

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
)

func TestTheOfficialSDKs(t *testing.T) {
	binary, err := process.Build(t.Context(), t.TempDir())
	expect.NoError(t, err)
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sdk, err := Install(t.Context(), name, t.TempDir())
			expect.NoError(t, err)
			for name, start := range map[string]func(*testing.T, process.Binary) target{"single": startNode, "cluster": startCluster} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					target := start(t, binary)
					suite, err := sdk.Suite(t.Context(), target.certificate)
					expect.NoError(t, err)
					suite.Env = append(suite.Env, target.environment(t)...)
					output, err := suite.CombinedOutput()
					if err != nil {
						t.Fatalf("%s: %v\n%s", suite, err, output)
					}
					t.Logf("%s", output)
				})
			}
		})
	}
}

// await is suite.Eventually for callers outside the test's goroutine.
func await(ctx context.Context, condition func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		err := condition()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
