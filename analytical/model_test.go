package analytical_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/lake/laketest"
)

var seeds = flag.Int("seeds", 6, "the number of seeds for the model test")

// modelled is a container, and what it held at the end of each of its transactions.
type modelled struct {
	*analyticaltest.Container
	seqs    map[string]uint64
	state   *schema.State
	present moment
	history map[uint64]moment
}

type moment struct {
	docs   documents
	layout string
}

type heldPoint struct {
	*analytical.Point
	container uint64
	want      moment
}

// model plays random work against one container name, on a leader and a follower.
type model struct {
	*world
	random           *rand.Rand
	leader, follower *node
	lake             outsider
	lastSeen         *lake.Snapshot
	current          *modelled
	dropped          []*modelled
	byID             map[uint64]*modelled
	points           []heldPoint
	term             uint64
}

func TestModel(t *testing.T) {
	for seed := range *seeds {
		t.Run("seed="+strconv.Itoa(seed), func(t *testing.T) {
			m := &model{world: newWorld(t), random: rand.New(rand.NewPCG(uint64(seed), 0)), byID: map[uint64]*modelled{}}
			if seed%3 > 0 {
				m.remote = laketest.NewMemory()
			}
			m.lake = m.outsider()
			m.create()
			m.restart()
			for range 150 {
				m.step()
			}
			m.closePoints()
			m.leader.flush()
			m.wantLake(slices.Collect(maps.Values(m.current.present.docs))...)
			if left := m.leader.localFiles(); len(left) > 0 {
				t.Errorf("local files outlive the sync: %v", left)
			}
		})
	}
}

func (m *model) step() {
	ctx := m.t.Context()
	switch n := m.random.IntN(100); {
	case n < 35:
		for range 1 + m.random.IntN(4) {
			m.transact()
		}
	case n < 39:
		m.direct()
	case n < 42:
		m.current.SetLake(pickOne(m.random, `{}`, `{"deletionVectors":false}`, `{"clusterBy":["/n","/s/a"],"bloomFilters":["/v"]}`,
			`{"changeDataFeed":true}`, `{"changeDataFeed":true,"deletionVectors":false}`, `{"changeDataFeed":true,"clusterBy":["/n"]}`))
	case n < 56:
		m.withFaults(func() error { return m.leader.Flush(ctx) })
	case n < 64:
		m.skip(pickOne(m.random, 0, time.Hour, 25*time.Hour))
		m.verifyFollowerPoints()
		m.withFaults(func() error { return m.leader.Upkeep(ctx) })
	case n < 67:
		m.check(m.current.Feed.Advance(m.leader.LakePosition(m.current.ID)))
	case n < 70:
		m.replaceContainer()
	case n < 72:
		m.restart()
	case n < 78:
		m.points = append(m.points, heldPoint{m.leader.begin(), m.current.ID, m.current.present})
	case n < 82 && len(m.points) > 0:
		i := m.random.IntN(len(m.points))
		m.verify(m.points[i])
		if m.random.IntN(2) == 0 {
			m.points[i].Close()
			m.points = slices.Delete(m.points, i, i+1)
		}
	case n < 87:
		m.verifyTimeTravel()
	default:
		p := heldPoint{pickOne(m.random, m.leader, m.leader, m.follower).begin(), m.current.ID, m.current.present}
		m.verify(p)
		p.Close()
	}
}

// verifyFollowerPoints has the follower read before the leader vacuums, so that it later finds its files gone.
func (m *model) verifyFollowerPoints() {
	m.follower.wantQuery(m.current.Container, slices.Collect(maps.Values(m.current.present.docs))...)
	m.skip(analytical.DefaultQueryGrace)
}

func pickOne[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (m *model) create() {
	c := &modelled{Container: m.Create("db", "c"), seqs: map[string]uint64{}, state: schema.NewState(), history: map[uint64]moment{}}
	c.remember(0, documents{})
	m.current, m.byID[c.ID] = c, c
}

func (c *modelled) remember(position uint64, docs documents) {
	c.present = moment{docs, c.state.Layout().Fingerprint()}
	c.history[position] = c.present
}

func (m *model) replaceContainer() {
	m.current.Drop()
	m.dropped = append(m.dropped, m.current)
	if m.random.IntN(2) == 0 {
		m.withFaults(func() error { return m.leader.Flush(m.t.Context()) })
	}
	i := m.random.IntN(len(m.dropped))
	chosen := m.dropped[i]
	switch m.random.IntN(4) {
	case 0:
		m.create()
		return
	case 1:
		chosen.Forget()
		m.create()
	default:
		chosen.BringBack()
		m.current = chosen
	}
	m.dropped = slices.Delete(m.dropped, i, i+1)
}

func (m *model) closePoints() {
	for _, p := range m.points {
		p.Close()
	}
	m.points = nil
}

func (m *model) restart() {
	m.closePoints()
	if m.leader != nil {
		m.check(errors.Join(m.leader.Close(), m.follower.Close()))
	}
	m.term++
	m.SetTerm(m.term)
	m.leader, m.follower = m.start(), m.start(m.asFollower)
	m.leader.SetStepChanges(pickOne[int64](m.random, 3, 20, 1000))
}

// withFaults runs work on a lake that may fail at any one operation, and then checks what the lake holds.
func (m *model) withFaults(work func() error) {
	if m.random.IntN(2) == 0 {
		kind := pickOne(m.random, laketest.Fail, laketest.LoseAnswer, laketest.Crash, laketest.CrashAfter)
		m.leader.store.Inject(kind, 1+m.random.IntN(20))
	}
	err := work()
	if struck := m.leader.store.Heal(); !struck {
		m.check(err)
	} else if m.random.IntN(2) == 0 {
		m.restart()
	}
	s, docs := m.lake.newest()
	m.lake.verifyChangeData(m.lastSeen, s)
	m.lastSeen = s
	if !s.Exists() || s.Operation == "DELETE" {
		m.same("a table with no container", docs)
		return
	}
	owner, _ := strconv.ParseUint(s.Info["container"], 10, 64)
	want, atBoundary := m.byID[owner].history[uint64(s.Txns["freshet"])]
	if !atBoundary {
		m.t.Fatalf("version %d ends within a transaction", s.Version)
	}
	m.same("the lake", docs, slices.Collect(maps.Values(want.docs))...)
}

// document mostly keeps to types that need no widening, and gains properties at every depth.
func (m *model) document(id string) string {
	v := strconv.Itoa(m.random.IntN(100))
	if m.random.IntN(40) == 0 {
		v = pickOne(m.random, `1.5`, `"text"`, `null`, `{"x":1}`, `[1]`, `9007199254740993`)
	}
	rare := ""
	if m.random.IntN(10) == 0 {
		rare = fmt.Sprintf(`,"%s":%s`, pickOne(m.random, "p", "P", "q", "r"), pickOne(m.random, `null`, `1`, `[{"k":2}]`, `true`))
	}
	return fmt.Sprintf(`{"id":"%s","v":%s,"n":%d,"s":{"a":"x%d"%s}%s}`, id, v, m.random.IntN(9), m.random.IntN(9), rare, rare)
}

func (m *model) transact() {
	c := m.current
	docs, seq := maps.Clone(c.present.docs), c.Feed.Last()
	var writes []analyticaltest.Write
	for range pickOne(m.random, 1, 1, 3, 30) {
		id := strconv.Itoa(m.random.IntN(40))
		seq++
		switch _, exists := docs[id]; {
		case exists && m.random.IntN(4) == 0:
			writes = append(writes, analyticaltest.Delete(id))
			delete(docs, id)
		case exists && m.random.IntN(6) == 0:
			writes = append(writes, analyticaltest.Archive(id))
		default:
			docs[id], c.seqs[id] = m.document(id), seq
			writes = append(writes, analyticaltest.Put(docs[id]))
			m.check(c.state.Observe(seq, []byte(id), []byte(docs[id])))
		}
	}
	c.remember(c.Batch(writes...), docs)
}

func (m *model) direct() {
	c := m.current
	directive := pickOne(m.random, schema.ReinferDirective(), schema.ReinferDirective(), schema.Rules{}.Directive(),
		schema.Rules{Pins: map[string]string{"/v": "bigint"}}.Directive(), schema.Rules{Exclude: []string{"/s/a", "/p"}}.Directive())
	seq := c.Batch(analyticaltest.Directive(directive))
	reinfer, err := c.state.Apply(seq, directive)
	m.check(err)
	if reinfer {
		bySeq := func(a, b string) int { return cmp.Compare(c.seqs[a], c.seqs[b]) }
		for _, id := range slices.SortedFunc(maps.Keys(c.present.docs), bySeq) {
			m.check(c.state.Observe(c.seqs[id], []byte(id), []byte(c.present.docs[id])))
		}
	}
	c.remember(seq, c.present.docs)
}

func (m *model) verify(p heldPoint) {
	m.t.Helper()
	m.verifyAt(p, analytical.At{})
}

func (m *model) verifyAt(p heldPoint, at analytical.At) {
	m.t.Helper()
	docs, layout, err := m.read(p.Point, p.container, at)
	m.check(err)
	m.same("the snapshot", docs, slices.Collect(maps.Values(p.want.docs))...)
	if layout.Fingerprint() != p.want.layout {
		m.t.Fatal("the snapshot's columns are not the fold over the feed")
	}
}

func (m *model) verifyTimeTravel() {
	history, err := m.leader.History(m.t.Context(), m.current.ID)
	m.check(err)
	if len(history) == 0 {
		return
	}
	v := pickOne(m.random, history...)
	p := heldPoint{pickOne(m.random, m.leader, m.follower).begin(), m.current.ID, m.current.history[v.Position]}
	defer p.Close()
	if v.Operation == "DELETE" {
		p.want.docs = nil
	}
	m.verifyAt(p, pickOne(m.random, version(v.Version), analytical.At{Time: &v.Time}))
	if oldest := history[len(history)-1].Version; oldest > 0 {
		_, _, err := m.read(p.Point, p.container, version(oldest-1))
		m.wantError(err, fault.Gone, fmt.Sprintf("oldest available is version %d,", oldest))
	}
}
