// Package encode writes a query's result as JSON, CSV or an Arrow IPC stream, one batch at a time.
//
// Every number keeps all its digits. A function that returns an error has written something that no reader of its
// format takes for a whole result, except for CSV, which has no end mark: there the caller must break off the
// transport. None of them closes the result.
package encode
