// Package plan decides which files of a table to merge or rewrite. It does no I/O and reads no clock.
//
// Files are sorted into tiers by size, each tier FanIn times as large as the one before. A tier is merged once it
// holds FanIn files, so a row is rewritten about once for each tier, and the number of small files stays flat.
package plan
