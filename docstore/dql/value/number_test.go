package value_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/docstore/dql/value"
)

func TestParseNumberRoundsAsStrconvDoes(t *testing.T) {
	texts := []string{
		"5e-324", "2.4703282292062327e-324", "2.4703282292062328e-324", "-1e-400", "1e309", "-1E+999999999999999999999", "0e999", ".5e-320", "5.e300",
		"1.7976931348623157e308", "1.797693134862315808e308", "2.2250738585072011e-308", "-0." + strings.Repeat("0", 2000), "9007199254740993",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		bits := random.Uint64N(math.Float64bits(math.MaxFloat64)) >> (random.IntN(2) * random.IntN(64))
		low, high := big.NewFloat(math.Float64frombits(bits)).SetPrec(64), big.NewFloat(math.Float64frombits(bits+1))
		halfway := low.SetMantExp(low.Add(low, high), -1)
		digits, exponent, _ := strings.Cut(halfway.Text('e', 900), "e")
		texts = append(texts, digits+"e"+exponent, digits+"1e"+exponent, fmt.Sprintf("-%se%s", digits[:3+random.IntN(60)], exponent), halfway.Text('f', 400))
	}
	for _, text := range texts {
		if want, _ := strconv.ParseFloat(text, 64); math.Float64bits(value.ParseNumber(text)) != math.Float64bits(want) {
			t.Fatalf("%s: got %v, want %v", text, value.ParseNumber(text), want)
		}
	}
}
