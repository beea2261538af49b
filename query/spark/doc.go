// Package spark is the engine that sends queries to Apache Spark, which reads the lake by itself.
//
// The embedded engine's guard accepts a statement, dialect prints it afresh with a pinned Delta version in place of
// each container, and connect runs it. Spark therefore sees no text of the user's, and no table but those.
// Definitions, DESCRIBE and queries of system views alone stay with the embedded engine.
package spark
