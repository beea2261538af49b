// Package tpch stores the TPC-H tables as documents, and keeps the same rows in a plain DuckDB that gives the right
// answers. Its own tests put the 22 queries through every way in; -scale 1 makes that the full-size proof.
package tpch
