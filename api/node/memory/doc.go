// Package memory divides one limit among the parts of a node, and holds the process to it.
//
// The limit is on resident memory. Go's heap and the SQL engine each keep to a share. What is left is for the
// program's code and for the pages of mapped files, which are handed back to the kernel's cache when the total nears the limit.
package memory
