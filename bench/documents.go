package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

// lineup is the ways into the shared systems.
type lineup struct {
	rest, client entrant
	peers        []entrant
}

// lineUp loads the shared node and PostgreSQL, and checks that every way in works.
func (s *suite) lineUp(ctx context.Context) (l lineup, err error) {
	if err := s.loadBoth(ctx); err != nil {
		return l, err
	}
	container, err := s.freshet.Container(ctx, mainContainer)
	if err != nil {
		return l, err
	}
	l.rest = entrant{"Freshet, REST", s.freshet, s.freshet.REST(mainContainer)}
	l.client = entrant{"Freshet, Go client", s.freshet, container}
	table := s.postgres.Table(mainContainer)
	l.peers = []entrant{
		{"PostgreSQL", s.postgres, table},
		{fmt.Sprintf("PostgreSQL, pool of %d", system.FewConnections), s.postgres, table.ThroughFew()},
	}
	if err := checkStores(ctx, s.orders, append([]entrant{l.rest, l.client}, l.peers...)...); err != nil {
		return l, err
	}
	return l, s.freshet.Drain(ctx)
}

// lineUpAll adds MongoDB to the peers.
func (s *suite) lineUpAll(ctx context.Context) (l lineup, err error) {
	if err := s.loadAll(ctx); err != nil {
		return l, err
	}
	if l, err = s.lineUp(ctx); err != nil {
		return l, err
	}
	collection := s.mongo.Collection(mainContainer)
	added := []entrant{
		{"MongoDB", s.mongo, collection},
		{fmt.Sprintf("MongoDB, pool of %d", system.FewConnections), s.mongo, collection.ThroughFew()},
	}
	l.peers = append(l.peers, added...)
	return l, checkStores(ctx, s.orders, added...)
}

// compare puts the same load on each entrant, and completes the row with the first against the fastest of the others.
func compare(ctx context.Context, contest measure.Contest, row measure.Row, load func(system.Store) measure.Load,
	ours entrant, peers ...entrant,
) ([]measure.Row, error) {
	contestants := []measure.Contestant{ours.doing(load(ours.store))}
	for _, peer := range peers {
		contestants = append(contestants, peer.doingBriefly(load(peer.store)))
	}
	return race(ctx, contest, row, contestants...)
}

// race completes the row with the first contestant against the fastest of the others.
func race(ctx context.Context, contest measure.Contest, row measure.Row, contestants ...measure.Contestant) ([]measure.Row, error) {
	results, err := contest.Run(ctx, contestants...)
	if err != nil {
		return nil, err
	}
	return []measure.Row{row.Against(results[0], results[1:]...)}, nil
}

func (s *suite) reads(ctx context.Context) ([]measure.Row, error) {
	l, err := s.lineUpAll(ctx)
	if err != nil {
		return nil, err
	}
	row := measure.Row{Name: "client-reads", Work: "Point reads, 64 callers, Go client", Unit: "reads/s", Target: 2}
	load := func(store system.Store) measure.Load { return pointReading(store, s.orders) }
	return compare(ctx, s.reading(), row, load, l.client, l.peers...)
}

func (s *suite) loneUpserts(ctx context.Context) ([]measure.Row, error) {
	l, err := s.lineUpAll(ctx)
	if err != nil {
		return nil, err
	}
	row := measure.Row{Name: "rest-upserts-one", Work: "Durable upserts, one caller, REST", Unit: "writes/s", Target: 0.8}
	load := func(store system.Store) measure.Load { return upserting(store, s.orders, 1) }
	// One caller leaves a core free for the sync, so a short turn hides nothing.
	onePoolEach := slices.CompactFunc(l.peers, func(a, b entrant) bool { return a.system == b.system })
	return compare(ctx, s.reading(), row, load, l.rest, onePoolEach...)
}

// upserts is one contest for several rows, which share the turns of their baselines.
func (s *suite) upserts(ctx context.Context) ([]measure.Row, error) {
	l, err := s.lineUpAll(ctx)
	if err != nil {
		return nil, err
	}
	contestant := func(e entrant) measure.Contestant { return e.doing(upserting(e.store, s.orders, callers)) }
	var peers []measure.Contestant
	for _, peer := range l.peers {
		peers = append(peers, peer.doingBriefly(upserting(peer.store, s.orders, callers)))
	}
	plain := contestant(l.client)
	idle, filtered, err := s.withSubscribers(ctx, plain)
	if err != nil {
		return nil, err
	}
	rows, err := s.writing().Compare(ctx, s.wants, []measure.Comparison{
		{
			Row:  measure.Row{Name: "rest-upserts", Work: "Durable upserts, 64 callers, REST", Unit: "writes/s", Target: 1.3},
			Ours: contestant(l.rest), Peers: peers,
		}, {
			Row:  measure.Row{Name: "client-upserts", Work: "Durable upserts, 64 callers, Go client", Unit: "writes/s", Target: 2},
			Ours: plain, Peers: peers,
		}, {
			Row:  measure.Row{Name: "idle-subscribers", Work: "The same, with 1,000 subscribers to a quiet container", Unit: "writes/s", Target: 0.9},
			Ours: idle, Peers: []measure.Contestant{plain},
		}, {
			Row:  measure.Row{Name: "filtered-subscribers", Work: "The same, with 1,000 subscribers to quiet keys of the busy container", Unit: "writes/s", Target: 0.9},
			Ours: filtered, Peers: []measure.Contestant{plain},
		},
	})
	if err != nil {
		return nil, err
	}
	return rows, s.checkAfterWrites(ctx)
}

func (s *suite) cluster(ctx context.Context) (rows []measure.Row, err error) {
	const nodes = 3
	keys := s.orders.first(s.documents / 10)
	freshet, err := s.startFreshet(ctx, nodes, keys)
	if err != nil {
		return nil, err
	}
	defer freshet.Close()
	container, err := freshet.Container(ctx, mainContainer)
	if err != nil {
		return nil, err
	}
	members, err := system.StartEtcd(ctx, s.peers[etcd], s.scratch, nodes)
	if err != nil {
		return nil, err
	}
	defer members.Close()
	if err := members.Load(ctx, keys.size(), keys.entry); err != nil {
		return nil, err
	}
	ours, theirs := entrant{"Freshet", freshet, container}, entrant{"etcd", members, members}
	if err := checkStores(ctx, keys, ours, theirs); err != nil {
		return nil, err
	}
	if s.wants("cluster-writes") {
		row := measure.Row{Name: "cluster-writes", Work: "Three nodes: durable writes, 64 callers", Unit: "writes/s", Target: 2}
		load := func(store system.Store) measure.Load { return upserting(store, keys, callers) }
		if rows, err = compare(ctx, s.writing(), row, load, ours, theirs); err != nil || !s.wants("cluster-reads") {
			return rows, err
		}
	}
	row := measure.Row{Name: "cluster-reads", Work: "Three nodes: linearizable reads, 64 callers", Unit: "reads/s", Target: 2}
	load := func(store system.Store) measure.Load { return pointReading(store, keys) }
	reads, err := compare(ctx, s.reading(), row, load, ours, theirs)
	return append(rows, reads...), err
}
