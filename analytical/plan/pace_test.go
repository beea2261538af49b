package plan_test

import (
	"testing"
	"time"

	"github.com/freshetdb/freshet/analytical/plan"
)

func TestOnlyHeavyWritingHoldsCompactionBackAndNotForEver(t *testing.T) {
	var pace plan.Pace
	start := time.Unix(1_800_000_000, 0)
	for _, step := range []struct {
		millis   int
		position uint64
		heavy    bool
	}{
		{0, 9_000_000, false}, // what a restart finds was not written just now
		{1000, 9_005_000, false},
		{1010, 9_006_000, false},
		{2000, 9_040_000, true},
		{3000, 9_040_001, true},
		{4000, 9_040_002, false},
	} {
		now := start.Add(time.Duration(step.millis) * time.Millisecond)
		if pace.Observe(step.position, now); now.Before(pace.CalmAt) != step.heavy {
			t.Errorf("at %d ms the calm is at %v", step.millis, pace.CalmAt)
		}
	}
	if !plan.CanWait(199, 300, 200) || plan.CanWait(200, 300, 0) || plan.CanWait(1, 300, 201) {
		t.Error("the limits of waiting have moved")
	}
}
