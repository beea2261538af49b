// Package console serves the pages at /console.
//
// The pages are built from web/ into dist/, which is committed and embedded. They hold no data: the browser keeps a key
// and sends it to the REST API like any client. There are no cookies, so another site has nothing to ride on.
//
// This package adds only what that API lacks: making sign-in links and trading them for keys, importing a file that was
// dropped on the page, and describing the node and its data sources.
package console
