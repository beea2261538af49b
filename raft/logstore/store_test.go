package logstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/raft/logstore"
	"github.com/freshetdb/freshet/raft/logstore/faultfs"
)

var small = logstore.Options{SegmentBytes: 4 << 10, CacheBytes: 2 << 10}

func open(t *testing.T, files logstore.FS, dir string) *logstore.Store {
	t.Helper()
	store, err := logstore.Open(files, dir, small)
	expect.NoError(t, err)
	return store
}

func entry(index, term uint64, size int) *raft.Log {
	return &raft.Log{Index: index, Term: term, Data: fmt.Appendf(nil, "<%d/%d>%s", index, term, bytes.Repeat([]byte("."), size))}
}

// model is what a store should hold after some changes, of which those that failed may have taken effect in part.
type model struct {
	certain  uint64                 // entries through here are durable
	possible map[uint64][]*raft.Log // what each index may hold
	floor    uint64
	terms    []uint64 // what the stored term may be
}

func (m *model) check(t *testing.T, store *logstore.Store) {
	t.Helper()
	floor, last := store.Floor().Index, store.Last()
	if last < m.certain || floor < m.floor || floor > store.Marker().Index {
		t.Fatalf("the log runs from %d to %d; want from %d or later to %d or later", floor, last, m.floor, m.certain)
	}
	for index := floor + 1; index <= last; index++ {
		var got raft.Log
		expect.NoError(t, store.GetLog(index, &got))
		if !slices.ContainsFunc(m.possible[index], func(e *raft.Log) bool { return e.Term == got.Term && bytes.Equal(e.Data, got.Data) }) {
			t.Fatalf("entry %d is %.20q", index, got.Data)
		}
	}
	if term, _ := store.GetUint64([]byte("term")); !slices.Contains(m.terms, term) {
		t.Fatalf("the term is %d, want one of %v", term, m.terms)
	}
}

// change makes one random change. step is unique, and serves as the term.
func (m *model) change(store *logstore.Store, random *rand.Rand, step uint64) {
	floor, last := store.Floor().Index, store.Last()
	switch choice := random.IntN(12); {
	case choice == 0:
		if m.terms = append(m.terms, step); store.SetUint64([]byte("term"), step) == nil {
			m.terms = []uint64{step}
		}
	case choice == 1 && last > store.Marker().Index:
		from := last - random.Uint64N(last-store.Marker().Index)
		m.certain = min(m.certain, from-1)
		if store.DeleteRange(from, last) == nil {
			m.forget(from)
		}
	case choice == 2 && last > floor:
		through := last - random.Uint64N(last-floor)
		if store.Mark(logstore.Marker{Position: logstore.Position{Index: through}}) == nil && store.Trim(through) == nil {
			m.floor = through
		}
	case choice == 3:
		if through := store.Seal() + 2; store.Install(logstore.Marker{Position: logstore.Position{Index: through}}) == nil {
			m.floor = through
		}
	default:
		var batch []*raft.Log
		for i := range 1 + random.Uint64N(4) {
			batch = append(batch, entry(last+1+i, step, random.IntN(900)))
		}
		err := store.StoreLogs(batch)
		if failed, ok := errors.AsType[*logstore.AppendError](err); err == nil || ok && failed.Undone {
			if m.forget(last + 1); err != nil {
				return
			}
			m.certain = store.Last()
		}
		for _, e := range batch {
			m.possible[e.Index] = append(m.possible[e.Index], e)
		}
	}
}

func (m *model) forget(from uint64) {
	maps.DeleteFunc(m.possible, func(index uint64, _ []*raft.Log) bool { return index >= from })
}

// Operations fail at random, alone or in runs, and after every change the power may go.
func TestFailuresAndPowerCutsLoseNothing(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, files := rand.New(rand.NewPCG(seed, 0)), faultfs.New()
			store := open(t, files, "log")
			m := &model{possible: map[uint64][]*raft.Log{}, terms: []uint64{0}}
			failing := 0
			files.Fail(func(faultfs.Op, string) error {
				if failing == 0 && random.IntN(12) == 0 {
					failing = 1 + random.IntN(4)
				}
				if failing == 0 {
					return nil
				}
				failing--
				return syscall.EIO
			})
			for step := range uint64(100) {
				m.change(store, random, step+1)
				m.check(t, store)
				m.check(t, open(t, files.PowerCut(random), "log"))
			}
		})
	}
}

// filled writes twelve entries in batches of two, over three files, and returns their folder.
func filled(t *testing.T) (string, *logstore.Store) {
	dir := t.TempDir()
	store := open(t, logstore.OS{}, dir)
	for index := uint64(1); index < 12; index += 2 {
		expect.NoError(t, store.StoreLogs([]*raft.Log{entry(index, 1, 1100), entry(index+1, 1, 1100)}))
	}
	return dir, store
}

// flip damages a byte near an entry's data, and returns the file and the offset of the entry's record.
func flip(t *testing.T, dir string, index uint64, distance int) (string, int64) {
	path := filepath.Join(dir, fmt.Sprintf("%020d.log", (index-1)/4*4+1))
	content, err := os.ReadFile(path)
	expect.NoError(t, err)
	data := bytes.Index(content, fmt.Appendf(nil, "<%d/", index))
	content[data+distance] ^= 0x40
	expect.NoError(t, os.WriteFile(path, content, 0o600))
	return path, int64(data - 32)
}

func wantDamage(t *testing.T, err error, path string, offset int64) {
	t.Helper()
	if damage, ok := errors.AsType[*logstore.CorruptionError](err); !ok || damage.Path != path || damage.Offset != offset {
		t.Fatalf("got %v, want damage in %s at %d", err, path, offset)
	}
}

func TestDamageIsNamedAndLeftUntouched(t *testing.T) {
	for index := uint64(1); index <= 12; index++ {
		for part, distance := range map[string]int{"length": -22, "data": 100} {
			t.Run(fmt.Sprint(part, " of entry ", index), func(t *testing.T) {
				dir, store := filled(t)
				expect.NoError(t, store.Close())
				path, offset := flip(t, dir, index, distance)
				for range 2 {
					_, err := logstore.Open(logstore.OS{}, dir, small)
					wantDamage(t, err, path, offset)
				}
			})
		}
	}
}

func TestOnlyTheLastBatchCanBeTorn(t *testing.T) {
	dir, crashed := filled(t)
	defer crashed.Close()
	path, offset := flip(t, dir, 10, 100)
	wantDamage(t, crashed.GetLog(10, new(raft.Log)), path, offset)
	_, err := logstore.Open(logstore.OS{}, dir, small)
	wantDamage(t, err, path, offset)
	flip(t, dir, 10, 100)

	flip(t, dir, 11, 100)
	store := open(t, logstore.OS{}, dir)
	defer store.Close()
	if store.Last() != 10 {
		t.Errorf("the log ends at %d", store.Last())
	}
}

func TestMissingFilesAreNoticed(t *testing.T) {
	for _, name := range []string{"00000000000000000001.log", "00000000000000000005.log", "state"} {
		dir, store := filled(t)
		expect.NoError(t, store.Close())
		expect.NoError(t, os.Remove(filepath.Join(dir, name)))
		if _, err := logstore.Open(logstore.OS{}, dir, small); err == nil {
			t.Errorf("opened without %s", name)
		}
	}
}

func TestStateSurvivesDamageToOneCopy(t *testing.T) {
	for _, offset := range []int{30, 32<<10 + 30} {
		dir, store := filled(t)
		expect.NoError(t, store.Set([]byte("vote"), []byte("for me")))
		expect.NoError(t, store.Close())
		content, err := os.ReadFile(filepath.Join(dir, "state"))
		expect.NoError(t, err)
		content[offset]++
		expect.NoError(t, os.WriteFile(filepath.Join(dir, "state"), content, 0o600))
		store = open(t, logstore.OS{}, dir)
		if vote, _ := store.Get([]byte("vote")); string(vote) != "for me" {
			t.Errorf("the vote is %q", vote)
		}
		expect.NoError(t, store.Close())
	}
}

func TestABatchCostsOneSync(t *testing.T) {
	files := faultfs.New()
	store := open(t, files, "log")
	expect.NoError(t, store.StoreLog(entry(1, 1, 10)))
	var ops []faultfs.Op
	files.Fail(func(op faultfs.Op, _ string) error {
		ops = append(ops, op)
		return nil
	})
	expect.NoError(t, store.StoreLogs([]*raft.Log{entry(2, 1, 10), entry(3, 1, 10)}))
	if !slices.Equal(ops, []faultfs.Op{faultfs.Write, faultfs.Sync}) {
		t.Errorf("operations: %v", ops)
	}
}
