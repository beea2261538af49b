package functions

import (
	"math"
	"strings"
	"unicode"

	"github.com/freshetdb/freshet/docstore/dql/value"
)

// The ways to compare vectors. A greater score means more alike, except for Euclidean.
const (
	Cosine     = "cosine"
	DotProduct = "dotproduct"
	Euclidean  = "euclidean"
)

func searchFunctions() []Function {
	phrase := containsEach("FULLTEXTCONTAINS", all, words)
	phrase.most = 2
	return append(
		with(Inexact, define("VECTORDISTANCE", "aa?bs", vectorDistance)),
		fullText(phrase), fullText(containsEach("FULLTEXTCONTAINSALL", all, words)), fullText(containsEach("FULLTEXTCONTAINSANY", some, words)),
	)
}

func fullText(f Function) Function {
	search := f.body
	f.body = func(c *Context, args []value.Value) value.Value {
		for _, term := range args[1:] {
			if term.Kind() == value.Object {
				refuse("fuzzy terms are not supported in %s; pass strings", f.name)
			}
		}
		return search(c, args)
	}
	return f
}

// words spells a text as its words in one case, each between spaces, so that a phrase is a substring.
func words(c *Context, s string) string {
	separates := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
	var out strings.Builder
	for word := range strings.FieldsFuncSeq(fold(c, s), separates) {
		out.WriteByte(' ')
		out.WriteString(word)
	}
	if out.Len() == 0 {
		out.WriteByte(' ') // two spaces, which no text with a word holds
	}
	return out.String() + " "
}

// vectorDistance finds the metric as its fourth argument, where the compiler has put it in place of the options.
func vectorDistance(c *Context, args []value.Value) value.Value {
	a := remember(c, 0, 0b01, func() []float64 { return numbersOf(c, args[0]) })
	b := remember(c, 1, 0b10, func() []float64 { return numbersOf(c, args[1]) })
	if len(a) == 0 || len(a) != len(b) {
		return value.Value{}
	}
	var dot, squaresA, squaresB, apart float64
	for i, x := range a {
		y := b[i]
		dot, squaresA, squaresB, apart = dot+x*y, squaresA+x*x, squaresB+y*y, apart+(x-y)*(x-y)
	}
	var score value.Value
	switch args[3].Str() {
	case DotProduct:
		score = value.OfFloat(dot)
	case Euclidean:
		score = value.OfFloat(math.Sqrt(apart))
	default:
		score = value.OfFloat(dot / math.Sqrt(squaresA*squaresB))
	}
	if !score.Finite() {
		return value.Value{}
	}
	return score
}
