// Package tpch stores the TPC-H tables as documents, and keeps the same rows in a plain DuckDB that gives the right
// answers.
package tpch
