package docstore

import (
	"testing"
	"testing/synctest"
)

func TestApplyWaitsOnlyWhenCheckpointsAreBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := Open(t.TempDir(), Options{CheckpointBytes: 1 << 20})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		applies := func(entry uint64, backlog int64) bool {
			s.applyMu.Lock()
			s.backlog = backlog
			s.applyMu.Unlock()
			go s.Apply(entry, 1, nil)
			synctest.Wait()
			return s.AppliedIndex() == entry
		}
		if !applies(1, 2<<20-1) || !applies(2, 0) {
			t.Error("Apply waits below the limit")
		}
		if applies(3, 2<<20) {
			t.Error("Apply does not wait at the limit")
		}
		if err := s.Checkpoint(); err != nil {
			t.Fatal(err)
		}
		if synctest.Wait(); s.AppliedIndex() != 3 {
			t.Error("a checkpoint does not release Apply")
		}
	})
}
