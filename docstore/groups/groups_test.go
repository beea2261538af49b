package groups_test

import (
	"errors"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/freshetdb/freshet/docstore/groups"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

// Positions are stored by share, so the hash can never change.
func TestShareOf(t *testing.T) {
	if got := groups.ShareOf([]byte(`["a"]`)); got != 12 {
		t.Fatalf("got %d", got)
	}
}

func TestSharesHaveOneOwnerAndSettleEvenly(t *testing.T) {
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	random, g := rand.New(rand.NewPCG(seed, 0)), groups.New("g", groups.Place{})
	for step := range uint64(3000) {
		before, id := *g, 1+random.Uint64N(1+step/30)
		switch random.IntN(3) {
		case 0:
			g.Leave(id)
		default:
			expect.NoError(t, g.Join(id, 0))
		}
		for share, owner := range before.Owners {
			if owner != 0 && owner != id && g.Owners[share] != owner {
				t.Fatalf("member %d took share %d from member %d", id, share, owner)
			}
		}
		if step%50 != 0 {
			continue
		}
		for range 2 {
			for _, member := range g.Members {
				expect.NoError(t, g.Claim(member.ID, 0))
			}
		}
		for _, member := range g.Members {
			if extra := bits.OnesCount64(uint64(g.Owned(member.ID))) - groups.Shares/len(g.Members); extra < 0 || extra > 1 || g.Owned(0) != 0 {
				t.Fatalf("uneven: %+v", g)
			}
		}
	}
}

func TestOnlyAPunctualMemberEvicts(t *testing.T) {
	g, beat := groups.New("g", groups.Place{}), groups.Heartbeat.Microseconds()
	for id := range uint64(3) {
		expect.NoError(t, g.Join(id+1, 0))
	}
	afterOutage := 100 * groups.Lease.Microseconds()
	expect.NoError(t, g.Acknowledge(1, 1, 0, afterOutage))
	expect.NoError(t, g.Acknowledge(2, 1, 0, afterOutage+beat))
	expect.NoError(t, g.Acknowledge(1, 1, 0, afterOutage+3*beat))
	if err := g.Acknowledge(3, 1, 0, afterOutage+3*beat); !errors.Is(err, fault.PreconditionFailed) || len(g.Members) != 2 {
		t.Fatalf("got %v with %+v", err, g.Members)
	}
}

func TestMemberLimit(t *testing.T) {
	g := groups.New("g", groups.Place{})
	for id := range uint64(groups.MaxMembers) {
		expect.NoError(t, g.Join(id+1, 0))
	}
	if err := g.Join(1000, 0); !errors.Is(err, fault.Conflict) {
		t.Fatalf("got %v", err)
	}
	expect.NoError(t, g.Join(1000, 2*groups.Lease.Microseconds()))
}

func TestForkedGroupCannotBeJoined(t *testing.T) {
	g := groups.Group{Forked: true}
	if err := g.Join(1, 0); !errors.Is(err, fault.Gone) || len(g.Members) != 0 {
		t.Fatalf("got %v with %+v", err, g.Members)
	}
}
