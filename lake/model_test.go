package lake_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/lake/laketest"
)

// model is what each version of a table must hold.
type model struct {
	*fixture
	random   *rand.Rand
	versions [][]int64
	times    []int64
	oldest   int // no cleanup was allowed to pass it
	nextID   int64
}

func TestEveryRetainedVersionSurvivesFaults(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{fixture: inMemory(t), random: rand.New(rand.NewPCG(seed, 0))}
			if seed == 0 {
				m.fixture = inDir(t)
			}
			follower := m.reopen()
			for step := range 80 {
				m.step()
				if step%8 == 0 && len(m.versions) > 0 {
					follower.expect(follower.refresh(), m.versions[len(m.versions)-1]...)
					m.verify(m.reopen())
				}
			}
			m.verify(m.fixture)
		})
	}
}

func (m *model) verify(f *fixture) {
	for version := m.oldest; version < len(m.versions); version++ {
		f.expect(must(f.At(m.t.Context(), int64(version)))(m.t), m.versions[version]...)
	}
}

func (m *model) step() {
	ctx, base := m.t.Context(), m.refresh()
	var want []int64
	var err error
	injecting := func() {
		if m.random.IntN(2) == 0 {
			m.store.Inject(laketest.Fail+laketest.Fault(m.random.IntN(4)), 1+m.random.IntN(1<<m.random.IntN(6)))
		}
	}
	switch choice := m.random.IntN(12); {
	case choice < 7 || !base.Exists():
		var c lake.Commit
		c, want = m.change(base)
		injecting()
		_, err = m.Commit(ctx, base, c)
	case choice == 7:
		injecting()
		err = m.Checkpoint(ctx)
	case choice == 8:
		injecting()
		m.oldest += m.random.IntN(len(m.versions) - m.oldest)
		err = m.CleanLog(ctx, m.times[m.oldest])
	case choice == 9:
		injecting()
		m.oldest = len(m.versions) - 1
		err = m.TruncateHistory(ctx)
	default:
		injecting()
		_, err = m.Vacuum(ctx, lake.VacuumOptions{})
	}
	if !m.store.Heal() {
		expect.NoError(m.t, err)
	} else if m.random.IntN(2) == 0 {
		m.fixture = m.reopen()
	}
	if s := m.refresh(); s.Version != base.Version {
		m.versions, m.times = append(m.versions, want), append(m.times, s.Time)
		m.expect(s, want...)
	} else if want != nil && err == nil {
		m.t.Fatal("an acknowledged commit is not in the log")
	}
}

// change deletes rows, merges files and adds rows, and returns what the table must then hold.
func (m *model) change(base *lake.Snapshot) (lake.Commit, []int64) {
	c := lake.Commit{Schema: idSchema, DeleteRows: map[string]*roaring.Bitmap{}}
	added := span(m.nextID, m.nextID+1+m.random.Int64N(600))
	m.nextID += int64(len(added))
	var want []int64
	for _, file := range base.Files {
		ids := m.fileIDs(file)
		if m.random.IntN(4) == 0 {
			c.Remove, added = append(c.Remove, file), append(added, slices.Sorted(maps.Values(ids))...)
			continue
		}
		share := []float64{0, 0.01, 0.4, 1}[m.random.IntN(4)]
		c.DeleteRows[file.Path] = roaring.New()
		for _, row := range slices.Sorted(maps.Keys(ids)) {
			if m.random.Float64() < share {
				c.DeleteRows[file.Path].Add(row)
			} else {
				want = append(want, ids[row])
			}
		}
	}
	c.Add = []*lake.File{m.upload(added...)}
	return c, slices.Sorted(slices.Values(append(want, added...)))
}
