// Package shred writes documents as the columns of a Parquet file, and reads them back from one.
//
// A Writer makes one file under one schema.Layout, which must cover its documents; it fails rather than drop a value.
// The file holds the layout's Stored fields, with three-level lists, and the layout itself in its footer. A Writer holds
// one row group in memory, compressed, and serves one goroutine. It keeps no slice of a Row.
//
// The work for a row depends on the values in it, not on the number of columns: each field records only where it is
// present, and Parquet's levels are derived from those runs a page at a time. parquet-go's own writer takes a value
// for every column of every row, so pages are put together here, from its encoders.
package shred
