package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/freshetdb/freshet/analytical/plan"
)

const mb = 1 << 20

func TestCommit(t *testing.T) {
	small, large := plan.File{Rows: 1, Bytes: 1000, Local: true}, plan.File{Rows: 9000, Bytes: 2 * mb, Local: true}
	stored, stale := plan.File{Rows: 1, Bytes: 1000}, plan.File{Rows: 1000, Bytes: 50 * mb, Stale: true}
	for _, c := range []struct {
		files []plan.File
		want  string
	}{
		{[]plan.File{stored, stored, small}, "[]"},
		{[]plan.File{stored, large, small, small}, "[[2 3]]"},
		{[]plan.File{stale, stored, stale, stale, small}, "[[0 2] [3 4]]"},
	} {
		if got := fmt.Sprint(plan.Commit(c.files)); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.files, got, c.want)
		}
	}
}

func TestCompactionScopes(t *testing.T) {
	files := []plan.File{
		{Rows: 100, Deleted: 40, Bytes: 100 * mb},
		{Rows: 100, Deleted: 60, Bytes: 10 * mb},
		{Rows: 100, Bytes: 40 * mb, OldLayout: true},
		{Rows: 100, Bytes: 2 * mb, Unarranged: true},
		{Rows: 1, Bytes: 1000, Unarranged: true},
	}
	for scope, want := range map[plan.Scope]string{plan.Routine: "[1]", plan.Settled: "[1 2 3]", plan.Thorough: "[1 2 3 4]"} {
		if got := fmt.Sprint(plan.Compaction(files, scope)); got != want {
			t.Errorf("scope %d: got %s, want %s", scope, got, want)
		}
	}
}

func TestFileCountAndWriteAmplificationStayBounded(t *testing.T) {
	for _, commitBytes := range []int64{5000, 300_000, 3 * mb, 25 * mb} {
		var files []plan.File
		var written, rewritten int64
		for range 3000 {
			files = append(files, plan.File{Rows: commitBytes / 250, Bytes: commitBytes})
			written += commitBytes
			for group := plan.Compaction(files, plan.Routine); group != nil; group = plan.Compaction(files, plan.Routine) {
				var merged plan.File
				for _, i := range slices.Backward(group) {
					merged.Rows += files[i].Rows
					merged.Bytes += files[i].Bytes
					files = slices.Delete(files, i, i+1)
				}
				files = append(files, merged)
				rewritten += merged.Bytes
			}
			if limit := 4*plan.FanIn + int(written/(32*mb)); len(files) > limit {
				t.Fatalf("commits of %d bytes left %d files, more than %d", commitBytes, len(files), limit)
			}
		}
		if rewritten > 8*written {
			t.Errorf("commits of %d bytes were rewritten %d times", commitBytes, rewritten/written)
		}
	}
}

func TestTailStaysShort(t *testing.T) {
	for _, step := range []int64{1, 7, 100} {
		var tail []plan.Segment
		var shredded int64
		for range 2000 {
			next := plan.Segment{Changes: step, Bytes: 100 * step}
			kept := len(tail) - plan.Absorb(tail, next)
			for _, s := range tail[kept:] {
				next.Changes += s.Changes
				next.Bytes += s.Bytes
			}
			shredded += next.Changes
			if tail = append(tail[:kept], next); len(tail) > 4*plan.FanIn {
				t.Fatalf("steps of %d made a tail of %d files", step, len(tail))
			}
		}
		if times := shredded / (2000 * step); times > 13 {
			t.Errorf("steps of %d were shredded %d times", step, times)
		}
	}
}

func TestClusteredTableIsAFewLongRuns(t *testing.T) {
	for _, rowBytes := range []int64{20, 300, 5000} {
		var files []plan.File
		var written, rewritten int64
		for commit := range 1000 {
			files = append(files, plan.File{Rows: 2 * mb / rowBytes, Bytes: 2 * mb, Unarranged: true})
			written += 2 * mb
			for group := plan.Compaction(files, plan.Settled); group != nil; group = plan.Compaction(files, plan.Settled) {
				var rows int64
				for _, i := range slices.Backward(group) {
					rows += files[i].Rows
					files = slices.Delete(files, i, i+1)
				}
				each := int64(plan.ClusterRows(int(rows), rows*rowBytes))
				for left := rows; left > 0; left -= each {
					files = append(files, plan.File{Rows: min(left, each), Bytes: min(left, each) * rowBytes, SortedRows: rows})
				}
				if rewritten += rows * rowBytes; rewritten > 8*written {
					t.Fatalf("rows of %d bytes were rewritten %d times by commit %d", rowBytes, rewritten/written, commit)
				}
			}
		}
		var read float64 // by a filter on one value, which needs one file of each run
		for _, f := range files {
			read += float64(f.Bytes) * float64(f.Rows) / float64(f.SortedRows)
		}
		if share := read / float64(written); share > 0.1 {
			t.Errorf("with rows of %d bytes, a filter reads %.2f of the table", rowBytes, share)
		}
	}
}
