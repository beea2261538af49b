package api

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/analytical"
)

func TestSyncProblem(t *testing.T) {
	for _, c := range []struct {
		table    analytical.TableStatus
		leads    bool
		interval time.Duration
		want     string
	}{
		{analytical.TableStatus{Failing: true, Cause: "no space"}, true, 0, "is failing: no space"},
		{analytical.TableStatus{Lag: time.Minute}, false, 0, "<nil>"},
		{analytical.TableStatus{Lag: time.Hour}, false, 0, "is 1h0m0s behind"},
		{analytical.TableStatus{Lag: time.Hour}, false, time.Hour, "<nil>"},
		{analytical.TableStatus{Lag: time.Hour}, true, 0, "<nil>"},
	} {
		if got := fmt.Sprint(syncProblem(c.table, c.leads, c.interval)); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
