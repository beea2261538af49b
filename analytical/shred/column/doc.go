// Package column encodes the values and levels of one Parquet leaf column as column chunks.
//
// A Chunk takes the values that are not null. EndPage gives them their levels and compresses them; WritePages and then
// WriteBloomFilter write the row group's pages and leave the Chunk ready for the next group. The chunks of a file share
// one Encoder, and serve one goroutine. Nothing keeps a slice that was passed in.
package column
