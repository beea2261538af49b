// Package importer loads files into a container.
//
// One goroutine reads the inputs, gives each record an id and gathers the documents into chunks. Another sends
// the chunks, one at a time and in order, so that nothing after a bad record is stored and the count is exact.
// A chunk can be sent twice without harm, and so can a whole import: generated ids depend only on the input,
// and storing a document that is already there changes nothing.
//
// The subpackages read JSON (records) and CSV (table), and hold the endpoint's messages (bulk).
package importer
