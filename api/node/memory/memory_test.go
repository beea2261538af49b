package memory

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestSharesFitEveryLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		limit := MinLimit + random.Int64N(1<<random.IntN(60))
		wishes := Wishes{Limit: &limit}
		if random.IntN(2) == 0 {
			wishes.SQL = new(1 + random.Int64N(limit))
		}
		if random.IntN(2) == 0 {
			wishes.Cache = new(random.Int64N(limit))
		}
		p, err := Divide(wishes)
		if err != nil {
			if wishes.SQL == nil && wishes.Cache == nil {
				t.Fatalf("a limit of %d: %v", limit, err)
			}
			continue
		}
		buffers := p.Cache + p.Requests + p.Answers + p.Queue + p.RowGroup + p.Checkpoint/4
		if p.Heap+p.SQL+programBytes > limit || buffers > p.Heap || p.SQL != chosen(wishes.SQL, p.SQL) || p.Cache != chosen(wishes.Cache, p.Cache) {
			t.Fatalf("%+v", p)
		}
		// The largest message and the largest command must always get through.
		if min(p.Requests, p.Answers, p.Queue) < 20<<20 || p.SQL <= 0 {
			t.Fatalf("%+v", p)
		}
	}
}

func TestWishesThatCannotBeMet(t *testing.T) {
	for want, wishes := range map[string]Wishes{
		"--memory is 100 MiB, but a node needs at least 512 MiB": {Limit: new(int64(100 << 20))},
		"--sql-memory of 1.0 GiB and":                            {Limit: new(int64(1 << 30)), SQL: new(int64(1 << 30))},
		"--sql-cache of 900 MiB do not fit":                      {Limit: new(int64(1 << 30)), Cache: new(int64(900 << 20))},
	} {
		if _, err := Divide(wishes); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDefaultLimit(t *testing.T) {
	none := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	for _, c := range []struct {
		machine, group memlimit.Provider
		want           int64
	}{
		{memlimit.Limit(16 << 30), none, 8 << 30},
		{memlimit.Limit(16 << 30), memlimit.Limit(4 << 30), 3 << 30},
		{memlimit.Limit(16 << 30), memlimit.Limit(64 << 30), 8 << 30},
		{memlimit.Limit(16 << 30), memlimit.Limit(512 << 20), MinLimit},
		{none, none, MinLimit},
	} {
		if got := defaultLimit(c.machine, c.group); got != c.want {
			t.Errorf("got %d, want %d", got, c.want)
		}
	}
}

type mappedFiles struct {
	bytes    int64
	released bool
}

func (m *mappedFiles) MappedBytes() int64 { return m.bytes }
func (m *mappedFiles) ReleasePages()      { m.released = true }

func TestMappedPagesAreReleasedOnlyNearTheLimit(t *testing.T) {
	for _, c := range []struct {
		resident, mapped int64
		want             bool
	}{{950 << 20, 400 << 20, true}, {600 << 20, 400 << 20, false}, {950 << 20, 50 << 20, false}} {
		var files mappedFiles
		if (Plan{Limit: 1 << 30}).check(&files, c.resident, c.mapped); files.released != c.want {
			t.Errorf("%+v: released is %v", c, files.released)
		}
	}
}

func TestMemoryIsWatchedCloselyOnlyIfFilesCouldFillIt(t *testing.T) {
	for size, want := range map[int64]time.Duration{0: 180 * time.Millisecond, 320 << 20: 100 * time.Millisecond, 800 << 20: 20 * time.Millisecond} {
		if got := (Plan{Limit: 2000 << 20}).check(&mappedFiles{bytes: size}, 1280<<20, 0); got != want {
			t.Errorf("with files of %d bytes the pause is %s, want %s", size, got, want)
		}
	}
}
