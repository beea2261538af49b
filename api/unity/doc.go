// Package unity serves the read-only part of the Unity Catalog REST API, so that Spark and Polars find containers by
// name. A database is a schema, and a container an external Delta table.
//
// Asking for one table first brings it up to date in the lake. No storage credentials are handed out: an engine
// reads the lake with its own.
package unity
