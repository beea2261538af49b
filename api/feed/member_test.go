package feed

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/groups"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func (n *node) acknowledge(token string) error {
	return n.Acknowledge(n.t.Context(), n.c, "g", wire.Acknowledgement{Token: token})
}

func (n *node) leave(token string) {
	n.t.Helper()
	expect.NoError(n.t, n.Acknowledge(n.t.Context(), n.c, "g", wire.Acknowledgement{Token: token, Leave: true}))
}

func (n *node) group() wire.Group {
	n.t.Helper()
	described, err := n.Groups(n.c)
	expect.NoError(n.t, err)
	return described[0]
}

// keysInBothHalves returns a key of the shares that a first member keeps, and one of those that a second gets.
func keysInBothHalves() (kept, moved string) {
	for _, key := range strings.Split("abcdefgh", "") {
		if groups.ShareOf([]byte(`["`+key+`"]`)) < groups.Shares/2 {
			kept = key
		} else {
			moved = key
		}
	}
	return kept, moved
}

func TestGroupGoesOnAfterWhatWasAcknowledged(t *testing.T) {
	n := newNode(t, Options{})
	n.write("a1")
	n.leave(n.want(request{Group: "g", From: wire.FromNow}, "").token)
	n.writeEach("b1", "c1", "d1")
	n.leave(n.want(request{Group: "g", From: "ignored"}, "b1 c1 d1").changes[0].Token)
	if g := n.group(); g.Position != 2 || g.LagChanges != 2 || g.Members != 0 {
		t.Fatalf("got %+v", g)
	}
	n.leave(n.want(request{Group: "g"}, "c1 d1").token)
	n.leave(n.want(request{Group: "g"}, "").token)
}

func TestHandoverWaitsForTheOldOwnerAndRepeatsNothing(t *testing.T) {
	n := newNode(t, Options{})
	kept, moved := keysInBothHalves()
	n.writeEach(kept+"1", moved+"1")
	first := n.follow(request{Group: "g", AllVersions: true, OmitPrevious: true})
	inHand := first.want(kept + "1 " + moved + "1").token

	second := n.follow(request{Group: "g", AllVersions: true, OmitPrevious: true})
	standingBy := second.next().token
	if g, err := n.store.Group(n.c, "g"); err != nil || g.Owned(g.Members[1].ID) != 0 {
		t.Fatalf("the second member has shares that the first is still working on: %+v, %v", g, err)
	}
	expect.NoError(t, n.acknowledge(inHand))
	first.next()
	n.writeEach(kept+"2", moved+"2")
	keptToken := first.want(kept + "2").token
	second.want(moved + "2")

	// A token from before a claim says nothing about the new shares.
	stale, err := parseToken(standingBy)
	expect.NoError(t, err)
	stale.After = 4
	n.leave(string(stale.appendTo(nil)))
	expect.NoError(t, n.acknowledge(keptToken))
	first.want(moved + "2")
}

func TestSilentMemberIsEvictedAndFenced(t *testing.T) {
	n := newNode(t, Options{})
	n.write("a1")
	hung := n.follow(request{Group: "g"})
	late := hung.want("a1").token
	n.pass(groups.Lease + time.Second)
	n.want(request{Group: "g"}, "a1")
	expect.ErrorIs(t, n.acknowledge(late), fault.PreconditionFailed, "no longer a member")
	expect.ErrorIs(t, hung.end(), fault.PreconditionFailed, "no longer a member")
	if g := n.group(); g.Position != 0 {
		t.Fatalf("the late acknowledgement moved the group: %+v", g)
	}
}

func TestRunToThePresentOutwaitsADeadMember(t *testing.T) {
	n := newNode(t, Options{})
	kept, moved := keysInBothHalves()
	// Member 2 is left with shares that are free, but due to it.
	for _, change := range []docstore.GroupChange{
		{Action: docstore.GroupJoin, Member: 1, Start: &groups.Place{}}, {Action: docstore.GroupJoin, Member: 2}, {Action: docstore.GroupLeave, Member: 1},
	} {
		change.Name = "g"
		n.commit(docstore.GroupCommand(n.c, change))
	}
	n.writeEach(kept+"1", moved+"1")
	var got received
	expect.NoError(t, n.Read(t.Context(), n.c, request{Group: "g"}, func(b *Batch) error {
		n.pass(groups.Lease / 2)
		return errors.Join(got.add(b), n.acknowledge(string(b.Token)))
	}))
	if want := moved + "1 " + kept + "1"; got.String() != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestMemberIsSentOnlyWhatItKeepsUpWith(t *testing.T) {
	n := newNode(t, Options{})
	for i := range 1000 {
		n.write(fmt.Sprint("a", i))
	}
	f := n.follow(request{Group: "g", AllVersions: true})
	f.next()
	for _, want := range []int{minWindow, 0} {
		if got := f.next(); len(got.changes) != want {
			t.Fatalf("got %d changes without an acknowledgement, want %d", len(got.changes), want)
		} else if want == 0 {
			expect.NoError(t, n.acknowledge(got.token))
		}
	}
	if got := f.next(); len(got.changes) != minWindow || got.changes[0].Seq != minWindow+1 {
		t.Fatalf("got %s", got)
	}
}

func TestWindowFollowsTheMembersSpeed(t *testing.T) {
	var w window
	now, seq := time.Now(), uint64(0)
	round := func(delay time.Duration) {
		b := &Batch{Changes: make([]Change, w.room())}
		seq++
		b.Changes[len(b.Changes)-1].Seq = seq
		w.sent(b, now)
		w.acknowledged(seq, now.Add(delay))
	}
	for _, phase := range []struct {
		delay time.Duration
		want  int
	}{{time.Millisecond, maxWindow}, {2 * time.Second, minWindow}} {
		for range 20 {
			round(phase.delay)
		}
		if w.room() != phase.want {
			t.Fatalf("with a delay of %v the window is %d, want %d", phase.delay, w.room(), phase.want)
		}
	}
}

func TestResetAndDelete(t *testing.T) {
	n := newNode(t, Options{})
	n.writeEach("a1", "b1")
	n.leave(n.want(request{Group: "g"}, "a1 b1").token)
	n.writeEach("-a", "b2")
	n.compact(4)
	_, err := n.try(request{Group: "g"})
	if expect.ErrorIs(t, err, fault.Gone, `the group "g" must be reset`); !n.group().OutOfRetention || n.group().Members != 0 {
		t.Fatalf("got %+v", n.group())
	}
	expect.NoError(t, n.ResetGroup(t.Context(), n.c, "g", wire.FromBeginning))
	n.write("b3")
	n.compact(5)
	f := n.follow(request{Group: "g"})
	f.want("b3")
	expect.NoError(t, n.ResetGroup(t.Context(), n.c, "g", wire.FromNow))
	expect.ErrorIs(t, f.end(), fault.PreconditionFailed, "was reset")

	f = n.follow(request{Group: "g"})
	token := f.next().token
	expect.NoError(t, n.DeleteGroup(t.Context(), n.c, "g"))
	for _, err := range []error{f.end(), n.acknowledge(token), n.DeleteGroup(t.Context(), n.c, "g"), n.ResetGroup(t.Context(), n.c, "g", "")} {
		expect.ErrorIs(t, err, fault.NotFound, `no consumer group "g"`)
	}
}

func TestGroupsGoWithTheirContainer(t *testing.T) {
	n := newNode(t, Options{})
	n.want(request{Group: "g"}, "")
	expect.NoError(t, n.store.Check())
	n.commit(docstore.DropContainerCommand(n.c, docstore.Guard{}), nil)
	n.c = n.create(`{"id":"c"}`)
	if described, err := n.Groups(n.c); err != nil || len(described) != 0 {
		t.Fatalf("got %+v, %v", described, err)
	}
}

func TestGroupRefusals(t *testing.T) {
	n := newNode(t, Options{})
	_, err := n.try(request{Group: "g", PartitionKey: `["a"]`})
	expect.ErrorIs(t, err, fault.Invalid, "reads all partition keys")
	_, err = n.try(request{Group: "a/b"})
	expect.ErrorIs(t, err, fault.Invalid, "group name")
	expect.ErrorIs(t, n.acknowledge(n.want(request{}, "").token), fault.Invalid, "not from a group's stream")
	ahead, err := parseToken(n.want(request{Group: "g"}, "").token)
	expect.NoError(t, err)
	ahead.After++
	expect.ErrorIs(t, n.acknowledge(string(ahead.appendTo(nil))), fault.Invalid, "cannot be acknowledged")
}
