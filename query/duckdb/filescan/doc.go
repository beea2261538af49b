// Package filescan finds the columns of external files, and writes the DuckDB query that reads them.
//
// DuckDB on its own takes the first file's schema, or a sample's, and rounds or drops what does not fit. Here every
// file has a say, and every row of a text file: a column gets the type that holds all its values, and one scan reads
// only files that are written alike. What has been learnt of a file is kept until the file changes.
package filescan
