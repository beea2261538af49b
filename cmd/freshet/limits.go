package main

import (
	"github.com/spf13/pflag"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/memory"
	"github.com/freshetdb/freshet/query/activity"
)

// addMemoryFlags adds the flags of serve whose defaults follow from one another.
func addMemoryFlags(flags *pflag.FlagSet, wishes *memory.Wishes) {
	flags.Func("memory", "the `size` of the whole node's memory, at least 512MiB (default: half of the machine's, or 3/4 of a container's if less)", func(text string) error {
		wishes.Limit = new(int64)
		return (*byteSize)(wishes.Limit).Set(text)
	})
	flags.Func("sql-memory", "the `size` that all queries share before they spill to disk (default: about 45% of --memory)", func(text string) error {
		wishes.SQL = new(int64)
		return (*byteSize)(wishes.SQL).Set(text)
	})
	flags.Func("sql-cache", "the `size` of the cache for the results of repeated queries, or 0 for none (default: 64MiB, or less with a small --memory)", func(text string) error {
		wishes.Cache = new(int64)
		return (*anySize)(wishes.Cache).Set(text)
	})
}

// addLimitFlags adds the flags of serve that bound queries.
func addLimitFlags(flags *pflag.FlagSet, config *node.Config) {
	limits := &config.SQL
	flags.DurationVar(&limits.Timeout, "sql-timeout", activity.DefaultTimeout, "the time limit of a query, from its arrival to its last row")
	flags.DurationVar(&limits.Slow, "sql-slow", activity.DefaultSlow, "log the queries that take this long")
	flags.IntVar(&limits.Concurrency, "sql-concurrency", activity.DefaultConcurrency(), "the `number` of queries that run at once")
	flags.IntVar(&limits.Queue, "sql-queue", activity.DefaultQueue, "the `number` of queries that may wait for their turn")
	flags.Var((*anySize)(&config.SQLQueryMemoryBytes), "sql-query-memory", "the memory that one query's sorts and joins can keep from other queries (default: half of --sql-memory)")
	flags.Var((*anySize)(&config.SQLSpillBytes), "sql-spill", "the disk space that all queries may spill to (default: half of what is free at the start)")
}
