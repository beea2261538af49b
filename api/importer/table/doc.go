// Package table turns the rows of a CSV or TSV file into records.
//
// An Engine sniffs the dialect and splits the cells. Each row that it gives is held against the file's text,
// which yields the row's line and proves that no row was skipped and no value changed. A first pass over the
// whole file decides each column's type and stops at what is ambiguous; the second delivers the records.
package table
