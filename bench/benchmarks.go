package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

type peer string

const (
	postgres  peer = "postgres"
	mongodb   peer = "mongodb"
	etcd      peer = "etcd"
	deltalake peer = "deltalake"
	fetchers  peer = "fetchers"
)

func (p peer) find(ctx context.Context) (system.Peer, error) {
	return map[peer]func(context.Context) (system.Peer, error){
		postgres: system.FindPostgres, mongodb: system.FindMongo, etcd: system.FindEtcd, deltalake: system.FindDeltalake, fetchers: system.FindFetchers,
	}[p](ctx)
}

// benchmark measures some rows together.
type benchmark struct {
	rows   []string
	run    func(*suite, context.Context) ([]measure.Row, error)
	peers  []peer
	shares bool // uses the loaded systems of the suite; all others have the machine to themselves
	optIn  bool
}

// benchmarks are in the order in which they run: those that share come first, and the last of them changes totals.
func benchmarks() []benchmark {
	return []benchmark{
		{rows: []string{"import", "import-memory"}, run: (*suite).importOrders, peers: []peer{postgres}, shares: true},
		{rows: []string{"disk"}, run: (*suite).disk, peers: []peer{postgres}, shares: true},
		{rows: []string{"analytics", "group-by"}, run: (*suite).analytics, peers: []peer{postgres, mongodb}, shares: true},
		{rows: []string{"flight-fetch"}, run: (*suite).flightFetch, peers: []peer{postgres, fetchers}, shares: true},
		{rows: []string{"wide-interfaces"}, run: (*suite).wideInterfaces, shares: true},
		{rows: []string{"client-reads"}, run: (*suite).reads, peers: []peer{postgres, mongodb}, shares: true},
		{
			rows: []string{"rest-upserts", "client-upserts", "idle-subscribers", "filtered-subscribers"},
			run:  (*suite).upserts, peers: []peer{postgres, mongodb}, shares: true,
		},
		{rows: []string{"rest-upserts-one"}, run: (*suite).loneUpserts, peers: []peer{postgres, mongodb}, shares: true},
		{rows: []string{"ycsb-a", "ycsb-b", "ycsb-f"}, run: (*suite).ycsb, peers: []peer{postgres, mongodb}, shares: true},
		{rows: []string{"mixed-queries"}, run: (*suite).mixedQueries, peers: []peer{postgres}, shares: true},
		{rows: []string{"mixed-writes"}, run: (*suite).mixedWrites, peers: []peer{postgres}, shares: true},
		{rows: []string{"mixed-curve"}, run: (*suite).mixedCurve, peers: []peer{postgres}, shares: true, optIn: true},
		{rows: []string{"write-then-query"}, run: (*suite).writeThenQuery, peers: []peer{postgres}, shares: true},
		{rows: []string{"feed-latency"}, run: (*suite).feedLatency, shares: true},
		{rows: []string{"lake-latency"}, run: (*suite).lakeLatency, shares: true},
		{rows: []string{"lake-updates"}, run: (*suite).lakeUpdates, peers: []peer{deltalake}, shares: true},
		{rows: []string{"find-filter", "find-filter-time", "find-top", "find-top-time", "indexed-upserts"}, run: (*suite).find, peers: []peer{postgres}},
		{rows: []string{"static-analytics-first", "static-analytics"}, run: againstStatic(staticRace.nested)},
		{rows: []string{"tpch-first", "tpch"}, run: againstStatic(staticRace.tpch)},
		{rows: []string{"top-trips"}, run: againstStatic(staticRace.trips)},
		{rows: []string{"feed-backlog"}, run: (*suite).feedBacklog, peers: []peer{postgres}},
		{rows: []string{"cluster-writes", "cluster-reads"}, run: (*suite).cluster, peers: []peer{etcd}},
		{rows: []string{"flight-memory", "cache-hit"}, run: (*suite).restartedNode, peers: []peer{fetchers}},
		{rows: []string{"shred", "shred-sparse"}, run: (*suite).shred},
		{rows: []string{"import-sparse"}, run: (*suite).importSparse},
		{rows: shapeRows(), run: (*suite).wideShapes},
		{rows: []string{"wide-count", "wide-start", "wide-containers"}, run: (*suite).smallNodes},
		{rows: []string{"wide-sdks"}, run: (*suite).wideSDKs, optIn: true},
		{rows: []string{"spark-scan", "spark-scan-vectors"}, run: (*suite).sparkScan, optIn: true},
		{rows: []string{"large-upserts", "large-scans", "large-memory"}, run: (*suite).large, optIn: true},
		{rows: []string{"large-import"}, run: (*suite).largeImport, optIn: true},
		{rows: []string{"restart"}, run: (*suite).restart, optIn: true},
		{rows: []string{"mixed-latency", "mixed-stall"}, run: (*suite).mixedLatency, optIn: true},
		{rows: []string{"soak"}, run: (*suite).soak, optIn: true},
	}
}

func rowNames() (names []string) {
	for _, b := range benchmarks() {
		names = append(names, b.rows...)
	}
	return names
}

// choose returns the benchmarks that --only asks for, each with the rows that it asks for.
func choose(only string) ([]benchmark, error) {
	if only == "" {
		return slices.DeleteFunc(benchmarks(), func(b benchmark) bool { return b.optIn }), nil
	}
	names := strings.Split(only, ",")
	for _, name := range names {
		if !slices.Contains(rowNames(), name) {
			return nil, fmt.Errorf("there is no row %q: choose from %s", name, strings.Join(rowNames(), ", "))
		}
	}
	var chosen []benchmark
	for _, b := range benchmarks() {
		if b.rows = slices.DeleteFunc(b.rows, func(row string) bool { return !slices.Contains(names, row) }); len(b.rows) > 0 {
			chosen = append(chosen, b)
		}
	}
	return chosen, nil
}
