package docstore_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
)

func TestPackingGivesWayToHeavyWritingButNotForEver(t *testing.T) {
	n := newNode(t, docstore.Options{SegmentBytes: 1 << 20})
	c, now := n.create(`{"id":"c"}`), time.Unix(1_800_000_000, 0)
	for i, step := range []struct {
		megabytes int
		after     time.Duration
		want      bool
	}{{0, 0, false}, {6, time.Second, false}, {0, time.Second, true}, {6, time.Second, false}, {130, 30 * time.Second, true}, {6, time.Second, false}} {
		for range step.megabytes {
			n.upsert(c, fmt.Sprintf(`{"id":"1","x":%q}`, strings.Repeat("x", 1<<20)))
		}
		now = now.Add(step.after)
		packed, err := n.Pack(now)
		if expect.NoError(t, err); packed != step.want {
			t.Fatalf("step %d: packed is %v", i, packed)
		}
	}
}
