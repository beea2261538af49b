// Package value is the data model of document queries: JSON, and undefined.
//
// A Value is a view of compact JSON text, which it reads only as far as it is asked to. It borrows that text:
// Clone a Value that must outlive the bytes it came from. Whatever is not computed keeps its spelling.
//
// Values have one total order, which Compare and AppendKey share:
// undefined, null, false, true, numbers, strings, arrays, objects.
package value
