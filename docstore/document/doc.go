// Package document turns request bodies into stored documents, and knows what identifies one.
//
// A stored document is the body without white space and without the top-level system properties. Every token is
// kept as it was written: numbers keep their digits, strings their escapes, objects their order and their
// duplicate names. Where a duplicate decides the id, the partition key or the ttl, the last one wins.
//
// Everything here is a pure function, and errors are faults written for the user.
package document
