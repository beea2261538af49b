// Package budget limits the bytes that a cluster's queries process: in one query, and in a UTC day, week and month.
//
// Each run of a node has a Meter, which counts that node's queries at once and the others' as the replicated Ledger
// has them. A run publishes its own totals now and then, so publishing twice counts nothing twice, and no query waits
// for the log.
package budget
