//go:build interop

package manual

import "testing"

// The tutorial uses curl, psql and Polars.
func TestTutorial(t *testing.T) {
	runPage(t, "docs/tutorial.md", t.TempDir(), `PATH=$(dirname "$BUILT"):$PATH`+"\n")
}
