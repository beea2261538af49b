package feed

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

type request = wire.FeedRequest

func TestModesAndStarts(t *testing.T) {
	n := newNode(t, Options{})
	n.write("a1", "ab1", "ac1")
	n.commit(docstore.DirectiveCommand(n.c, []byte(`{}`)), nil)
	n.write("b1")
	middle := n.pass(time.Millisecond).Format(time.RFC3339Nano)
	n.write("ac2", "-ab")
	n.writeEach("b2", "b3")

	all := n.want(request{AllVersions: true}, "a1+ ab1+ ac1 b1 ac2<ac1+ -ab<ab1 b2<b1 b3<b2")
	n.want(request{AllVersions: true, OmitPrevious: true, From: middle}, "ac2+ -ab b2 b3")
	n.want(request{AllVersions: true, PartitionKey: `["b"]`}, "b1 b2<b1 b3<b2")
	n.want(request{AllVersions: true, From: wire.FromSnapshot}, "a1* ac2* b3*")
	n.want(request{}, "a1 ac2 b3")
	n.want(request{From: middle}, "ac2+ -ab b3")
	n.want(request{From: "2000-01-01"}, "a1 ac2+ -ab b3")
	n.want(request{From: all.changes[4].Token}, "-ab b3")
	n.want(request{From: all.token}, "")

	now := n.want(request{From: wire.FromNow}, "")
	n.write("c1")
	n.want(request{From: now.token}, "c1")
}

func TestChangeAsJSON(t *testing.T) {
	n := newNode(t, Options{})
	n.write(`{"id":"say \"é\"","key":1.0,"big":12345678901234567890}`)
	got, err := n.try(request{})
	expect.NoError(t, err)
	c := got.changes[0]
	if c.Seq != 1 || c.Op != "create" || c.ID != `say "é"` || string(c.PartitionKey) != "[1]" || c.Time.UnixMicro() != n.now.Load() ||
		!strings.Contains(string(c.Document), `"big":12345678901234567890,"_rid":`) {
		t.Fatalf("got %+v", c)
	}
}

func TestSnapshotResumesInTheMiddleAcrossCompaction(t *testing.T) {
	n := newNode(t, Options{})
	n.writeEach("a1", "b1", "c1", "d1", "b2", "-d")
	first := n.want(request{AllVersions: true, From: wire.FromSnapshot}, "a1* c1* b2*").changes[0].Token
	base := n.position()
	n.writeEach("c2", "-a")
	n.want(request{AllVersions: true, From: first}, "c1* b2* c2<c1 -a<a1")
	n.compact(base)
	n.want(request{AllVersions: true, From: first}, "c1* b2* c2<c1 -a<a1")
	n.want(request{AllVersions: true}, "a1* c1* b2* c2<c1 -a<a1")
	n.want(request{From: first}, "b2 c2 -a")
	n.compact(base + 1)
	for _, from := range []request{{From: first}, {From: first, AllVersions: true}} {
		_, err := n.try(from)
		expect.ErrorIs(t, err, fault.Gone, "out of retention")
	}
	_, err := n.try(request{From: "2000-01-01"})
	expect.ErrorIs(t, err, fault.Gone, "no longer has every change")
	n.want(request{}, "b2 c2")
}

func TestCompactedTransactionsStayApart(t *testing.T) {
	n := newNode(t, Options{})
	n.write("a1", "ab1", "ac1")
	n.writeEach("b1", "-ac")
	n.compact(n.position())
	n.want(request{}, "a1+ ab1 b1")
}

func TestForeignTokensAreRefused(t *testing.T) {
	n := newNode(t, Options{})
	n.write("a1")
	good, err := parseToken(n.want(request{}, "a1").token)
	expect.NoError(t, err)
	for text, spoil := range map[string]struct {
		kind  fault.Kind
		apply func(*token)
	}{
		"another epoch":     {fault.Gone, func(t *token) { t.epoch++ }},
		"another container": {fault.Invalid, func(t *token) { t.container++ }},
		"ahead of":          {fault.Gone, func(t *token) { t.After++ }},
		"whose last change": {fault.Gone, func(t *token) { t.Base = 9 }},
	} {
		spoilt := good
		spoil.apply(&spoilt)
		_, err := n.try(request{From: string(spoilt.appendTo(nil))})
		expect.ErrorIs(t, err, spoil.kind, text)
	}
	_, err = n.try(request{From: "yesterday"})
	expect.ErrorIs(t, err, fault.Invalid, "A feed starts from")
}

func TestExpiryIsMarkedAndTheArchiveIsInvisible(t *testing.T) {
	n := newNode(t, Options{})
	n.write(`{"id":"a","key":"a","value":"a1","ttl":1}`)
	commands, err := n.store.DueCommands(n.pass(time.Minute).UnixMicro())
	n.commit(commands[0], err)
	n.write("a2")
	n.want(request{AllVersions: true}, "a1 -a<a1(expired) a2")
}

func TestPurgeReachesEveryMirror(t *testing.T) {
	n := newNode(t, Options{})
	n.writeEach("a1", "b1", "c1")
	mirrored := n.want(request{}, "a1 b1 c1").token
	filtered := n.follow(request{From: wire.FromNow, PartitionKey: `["z"]`})
	filtered.next()
	n.writeEach("a2", "-b")
	for _, id := range []string{"a", "b"} {
		n.commit(n.store.PurgeCommand(n.c, []string{id}))
		filtered.want(map[string]string{"a": "-ca9781(purged)", "b": "-3e23e8(purged)"}[id])
	}
	expect.NoError(t, n.store.Erase())
	n.want(request{From: mirrored}, "-ca9781(purged) -3e23e8(purged)")
	n.want(request{AllVersions: true}, "c1 -ca9781(purged) -3e23e8(purged)")
}

func TestKeyPrefix(t *testing.T) {
	n := newNode(t, Options{})
	n.c = n.create(`{"id":"levels","partitionKey":{"paths":["/key","/sub"],"kind":"MultiHash","version":2}}`)
	followers := map[string]*follower{}
	for _, key := range []string{`[1]`, `[1,"x"]`} {
		followers[key] = n.follow(request{PartitionKey: key})
		followers[key].next()
		followers[key].next()
	}
	put := func(key int, sub string) {
		n.write(fmt.Sprintf(`{"id":"i","key":%d,"sub":%q,"value":"%[1]d%[2]s"}`, key, sub))
	}
	put(12, "x")
	put(1, "y")
	followers[`[1]`].want("1y")
	put(1, "x")
	followers[`[1]`].want("1x")
	followers[`[1,"x"]`].want("1x")
}

func TestCommitsToOtherKeysWakeNobody(t *testing.T) {
	n := newNode(t, Options{})
	idle, wanted := n.keys.enter(n.c, `["z"]`, 0), n.keys.enter(n.c, `["b"]`, 0)
	n.writeEach("a1", "a2", "b1")
	<-wanted.woken
	select {
	case <-idle.woken:
		t.Fatal("woken by another key")
	default:
	}
	if got := n.keys.leave(wanted); got != 2 {
		t.Errorf("the woken stream goes on after %d, want 2", got)
	}
	late := n.keys.enter(n.c, `["a"]`, 1)
	if <-late.woken; n.keys.leave(late) != 1 {
		t.Error("a late stream skipped what the scanner had passed")
	}
	if got := n.keys.leave(idle); got != 3 {
		t.Errorf("the idle stream goes on after %d, want 3", got)
	}
}

func TestFilteredStreamKeepsItsTokenAlive(t *testing.T) {
	n := newNode(t, Options{Heartbeat: 10 * time.Millisecond})
	f := n.follow(request{PartitionKey: `["z"]`})
	f.next()
	n.writeEach("a1", "a2", "a3")
	var last string
	expect.Eventually(t, "a heartbeat reports the present", func() bool {
		last = f.next().token
		parsed, err := parseToken(last)
		return err == nil && parsed.After == 3
	})
	n.compact(3)
	n.write("z1")
	f.want("z1")
	n.want(request{From: last, PartitionKey: `["z"]`}, "z1")
}

func TestFollowingEndsWithItsCause(t *testing.T) {
	for text, cause := range map[string]struct {
		kind  fault.Kind
		apply func(*node)
	}{
		"cut off":  {fault.Unavailable, func(n *node) { n.cutOff.Store(true) }},
		"stopping": {fault.Unavailable, func(n *node) { n.Stop() }},
		"dropped":  {fault.NotFound, func(n *node) { n.commit(docstore.DropContainerCommand(n.c, docstore.Guard{}), nil) }},
	} {
		n := newNode(t, Options{Heartbeat: 10 * time.Millisecond})
		followers := []*follower{n.follow(request{}), n.follow(request{PartitionKey: `["z"]`}), n.follow(request{Group: "g"})}
		for _, f := range followers {
			f.next()
		}
		cause.apply(n)
		for _, f := range followers {
			expect.ErrorIs(t, f.end(), cause.kind, text)
		}
	}
}

func TestStalledStreamHoldsRetentionOnlyForItsHeadStart(t *testing.T) {
	for _, headStart := range []time.Duration{time.Hour, time.Millisecond} {
		n := newNode(t, Options{HeadStart: headStart})
		n.write("a1")
		f := n.follow(request{AllVersions: true})
		f.next()
		n.writeEach("a2", "-a")
		if headStart == time.Hour {
			if n.compact(3); n.c.Feed.Horizon() != 0 {
				t.Fatal("the horizon overtook a new stream")
			}
			continue
		}
		expect.Eventually(t, "the horizon moves", func() bool { n.compact(3); return n.c.Feed.Horizon() == 3 })
		if got, err := n.try(request{AllVersions: true}); err != nil || len(got.changes) != 0 {
			t.Fatalf("got %s, %v", got, err)
		}
	}
}

func TestBatchesAreBoundedAndAnOvertakenStreamFails(t *testing.T) {
	n := newNode(t, Options{HeadStart: time.Nanosecond})
	big := `{"id":"%d","key":"a","pad":"` + strings.Repeat("x", wideBatchBytes/2) + `"}`
	for range 4 {
		n.write(fmt.Sprintf(big, 1), fmt.Sprintf(big, 2), fmt.Sprintf(big, 3))
	}
	var sizes []int
	err := n.Read(t.Context(), n.c, request{AllVersions: true}, func(b *Batch) error {
		if sizes = append(sizes, len(b.Changes)); len(sizes) == 3 {
			expect.Eventually(t, "the horizon moves", func() bool { n.compact(9); return n.c.Feed.Horizon() == 9 })
		}
		return nil
	})
	if expect.ErrorIs(t, err, fault.Gone, "out of retention"); fmt.Sprint(sizes) != "[0 3 3]" {
		t.Fatalf("batches of %v", sizes)
	}
}

// A mirror takes a few changes at a time, in either mode, while the horizon follows at a random distance.
func TestSlowMirrorIsRightOrIsTold(t *testing.T) {
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	random, n := rand.New(rand.NewPCG(seed, 0)), newNode(t, Options{})
	truth, mirror, from := map[string]string{}, map[string]string{}, ""
	compared, told := 0, 0
	for i := range 3000 {
		if id := string(rune('a' + random.IntN(12))); truth[id] != "" && random.IntN(3) == 0 {
			n.write("-" + id)
			delete(truth, id)
		} else {
			truth[id] = fmt.Sprint(id, i)
			n.write(truth[id])
		}
		if random.IntN(60) == 0 {
			n.compact(n.position() - min(n.position(), random.Uint64N(30)))
		}
		if random.IntN(5) > 0 {
			continue
		}
		got, err := n.try(request{From: from, AllVersions: random.IntN(2) == 0})
		if err != nil {
			expect.ErrorIs(t, err, fault.Gone, "out of retention")
			mirror, from, told = map[string]string{}, "", told+1
			continue
		}
		taken := got.changes[:min(len(got.changes), random.IntN(12))]
		for _, c := range taken {
			if mirror[c.ID], from = valueOf(c.Document), c.Token; c.Op == "delete" {
				delete(mirror, c.ID)
			}
		}
		if len(taken) == len(got.changes) {
			if from, compared = got.token, compared+1; !maps.Equal(mirror, truth) {
				t.Fatalf("after %d writes the mirror is %v, want %v", i, mirror, truth)
			}
		}
	}
	if compared == 0 || told == 0 {
		t.Fatalf("compared %d times, told %d times", compared, told)
	}
}

func BenchmarkBacklog(b *testing.B) {
	const changes = 100_000
	n := newNode(b, Options{})
	for i := range changes {
		n.write(fmt.Sprintf(`{"id":"%d","key":"%[1]d","pad":%q}`, i%(changes/2), strings.Repeat("x", 1000)))
	}
	for name, request := range map[string]request{"latest": {}, "all": {AllVersions: true, OmitPrevious: true}, "previous": {AllVersions: true}} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				expect.NoError(b, n.Read(b.Context(), n.c, request, func(*Batch) error { return nil }))
			}
			b.ReportMetric(changes*float64(b.N)/b.Elapsed().Seconds(), "changes/s")
		})
	}
}
