// Package node assembles a running node from its data folder: the store, its log, the lake, the SQL engine, the
// service over them, and the listeners.
package node
