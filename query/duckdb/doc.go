// Package duckdb is the embedded SQL engine.
//
// An Engine owns one DuckDB instance and a bounded pool of sessions. A session is a connection with a catalog of
// its own, in which a view stands for each table that the current statement names; package guard has by then proved
// that the statement reads those views and nothing else. As a second wall, the instance can open no file outside
// Options.ReadableDirs and its spill folder, loads no extension, and cannot be reconfigured.
//
// An error after which DuckDB refuses all work retires the instance: its running statements fail, and later ones get
// a new instance. An Engine may be used concurrently.
package duckdb
