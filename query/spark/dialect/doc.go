// Package dialect prints a statement that the guard has accepted as Spark SQL.
//
// Nothing of the user's text is passed on. The statement is written afresh from its parse tree: names and strings are
// quoted here, numbers are checked, every operation is in brackets, and functions come from a list. A node, or a
// member of one, that this package does not know is refused, so no clause is ever dropped.
//
// Syntax and operators keep the meaning that they have in the embedded engine. Functions are Spark's own.
package dialect
