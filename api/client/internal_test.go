package client

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

func TestClearTextOnlyOnLoopbackUnlessAskedFor(t *testing.T) {
	for _, c := range []struct {
		config        Config
		address, want string
	}{
		{Config{}, "127.0.0.1:1", "insecure"},
		{Config{}, "[::1]:1", "insecure"},
		{Config{}, "localhost:1", "insecure"},
		{Config{}, "192.0.2.1:1", "tls"},
		{Config{}, "localhost.example:1", "tls"},
		{Config{TLS: &tls.Config{}}, "127.0.0.1:1", "tls"},
		{Config{Plaintext: true}, "192.0.2.1:1", "insecure"},
	} {
		if got := c.config.transportTo(c.address).Info().SecurityProtocol; got != c.want {
			t.Errorf("%s with %+v: got %s", c.address, c.config, got)
		}
	}
}

func TestLearnsOnlyVotersThatItCanReach(t *testing.T) {
	r := &router{config: &Config{}}
	r.learn(&link{address: "a.example:1"}, &pb.Node{Serving: true, Members: []*pb.Node_Member{
		{Role: "voter", GrpcAddress: "a.example:1"}, {Role: "voter", GrpcAddress: "127.0.0.1:1"},
		{Role: "analytics", GrpcAddress: "b.example:1"}, {Role: "leader", GrpcAddress: "c.example:1"},
	}})
	if want := []string{"c.example:1", "a.example:1"}; !slices.Equal(r.members, want) {
		t.Errorf("got %v, want %v", r.members, want)
	}
}

func TestRetries(t *testing.T) {
	const second = time.Second
	refused := func(kind Kind) error { return &Error{Kind: kind, RetryAfter: second} }
	for name, c := range map[string]struct {
		effect   effect
		failures []error // then success
		want     error
		wantAges []time.Duration
	}{
		"a refusal has no age":            {appliedOnce, []error{refused(ErrOverloaded)}, nil, []time.Duration{0, 0}},
		"age counts from the first doubt": {appliedOnce, []error{refused(ErrUnavailable), refused(ErrOutcomeUnknown), refused(ErrOverloaded)}, nil, []time.Duration{0, 0, second, 2 * second}},
		"a result settles a doubt":        {appliedOnce, []error{refused(ErrOutcomeUnknown), refused(ErrConflict)}, ErrConflict, []time.Duration{0, second}},
		"a refusal settles no doubt":      {appliedOnce, []error{refused(ErrOutcomeUnknown), refused(ErrDiskFull)}, ErrOutcomeUnknown, []time.Duration{0, second}},
		"an unnamed change is sent once":  {notRepeated, []error{refused(ErrUnavailable), refused(ErrOutcomeUnknown)}, ErrOutcomeUnknown, []time.Duration{0, 0}},
		"a read is never in doubt":        {harmless, slices.Repeat([]error{refused(ErrOutcomeUnknown)}, 9), ErrUnavailable, make([]time.Duration, 4)},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := &Client{config: Config{RetryFor: 3 * second}, router: &router{ctx: t.Context()}}
				client.router.current.Store(&link{inService: context.Background()})
				var ages []time.Duration
				err := client.retry(t.Context(), c.effect, func(_ *link, age time.Duration) error {
					ages = append(ages, age.Truncate(second))
					return append(c.failures, nil)[len(ages)-1]
				})
				if !errors.Is(err, c.want) || !slices.Equal(ages, c.wantAges) {
					t.Errorf("got %v after attempts of the ages %v", err, ages)
				}
			})
		})
	}
}

func TestOldestRequestWaitsForTheSlowest(t *testing.T) {
	ids := newRequestIDs()
	for range 3 {
		ids.begin()
	}
	for _, step := range []struct{ end, wantOldest uint64 }{{2, 1}, {1, 3}, {3, 4}} {
		ids.end(step.end)
		if _, oldest := ids.begin(); oldest != step.wantOldest {
			t.Errorf("after the end of %d the oldest is %d", step.end, oldest)
		}
	}
}
