// Package values converts between the engine's values and PostgreSQL's text and binary formats, without loss.
package values
