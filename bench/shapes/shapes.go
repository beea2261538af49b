// Package shapes generates documents that differ from the usual orders, each in one way that could make Freshet slow.
package shapes

import (
	"fmt"
	"math/rand/v2"

	"github.com/freshetdb/freshet/internal/orders"
)

// Shape is one kind of document.
type Shape struct {
	Name, Description string
	// Target is the share of the orders' bytes a second that it should reach.
	Target float64
	// members appends what follows the id in the nth document.
	members func(dst []byte, n int, random *rand.Rand) []byte
}

// All returns the shapes. Small documents are ten times as many to the byte, and so have a lower target.
func All() []Shape {
	return []Shape{
		{"small", "100-byte documents", 0.2, small},
		{"large", "1 MB documents", 0.5, large},
		{"wide", "Documents with 900 properties", 0.5, wide},
		{"deep", "Documents nested 60 deep", 0.5, deep},
		{"sparse", "Documents with 60 of 5,000 keys", 0.5, sparse},
		{"growing", "A new property every 20 documents", 0.5, growing},
		{"vectors", "Documents with 768 doubles", 0.5, vector},
	}
}

// Append appends the nth document, which has the id of the nth order.
func (s Shape) Append(dst []byte, n int) []byte {
	dst = fmt.Appendf(dst, `{"id":"%s"`, orders.ID(n))
	return append(s.members(dst, n, rand.New(rand.NewPCG(uint64(n), 1))), '}')
}

func small(dst []byte, _ int, random *rand.Rand) []byte {
	return fmt.Appendf(dst, `,"sensor":"sensor-%04d","reading":%.3f,"at":"2026-03-%02dT10:00:00Z","ok":true`,
		random.IntN(5000), 100*random.Float64(), 1+random.IntN(28))
}

func large(dst []byte, n int, _ *rand.Rand) []byte {
	dst = append(dst, `,"orders":[`...)
	for i := range 1000 {
		dst = append(orders.Append(dst, 1000*n+i, 0), ',')
	}
	return append(dst[:len(dst)-1], ']')
}

func wide(dst []byte, _ int, random *rand.Rand) []byte {
	for key := range 900 {
		dst = appendProperty(dst, key, random)
	}
	return dst
}

func deep(dst []byte, _ int, random *rand.Rand) []byte {
	const depth = 60
	for range depth {
		dst = fmt.Appendf(dst, `,"reply":{"n":%d`, random.IntN(1000))
	}
	for range depth {
		dst = append(dst, '}')
	}
	return dst
}

func sparse(dst []byte, _ int, random *rand.Rand) []byte {
	const properties, keys = 60, 5000
	for i := range properties {
		dst = appendProperty(dst, i*keys/properties+random.IntN(keys/properties), random)
	}
	return dst
}

func growing(dst []byte, n int, random *rand.Rand) []byte {
	for i := range 60 {
		dst = appendProperty(dst, n/20+i, random)
	}
	return dst
}

func vector(dst []byte, _ int, random *rand.Rand) []byte {
	dst = append(dst, `,"embedding":[`...)
	for range 768 {
		dst = fmt.Appendf(dst, "%v,", random.NormFloat64())
	}
	return append(dst[:len(dst)-1], ']')
}

func appendProperty(dst []byte, key int, random *rand.Rand) []byte {
	return fmt.Appendf(dst, [...]string{`,"key%04d":%d`, `,"key%04d":"%x"`}[key%2], key, random.IntN(1e6))
}
