// Package find runs queries in the document language over a store, a page at a time.
//
// Every row has a place: its ORDER BY values, the seq that created its document, and its number among that
// document's rows. A page is the first rows after a place, which a token carries. Places do not depend on the plan,
// so a token works on a node that has other indexes, or none.
//
//   - Without ORDER BY no write moves a place, so each page reads the present.
//   - With ORDER BY a document keeps the place that it had at the first page's position, which the feed still knows.
//   - DISTINCT, GROUP BY and aggregates are computed whole at that position, and a token counts the rows delivered.
//
// Indexes only choose which documents are read: the query is evaluated on every one of them.
// docs/indexes.md gives the reasons, and docs/formats/indexes.md the tokens.
package find
