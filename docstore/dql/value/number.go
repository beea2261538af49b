package value

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"sync"
)

const (
	// decisiveDigits is more than any number halfway between two float64s has.
	decisiveDigits = 800
	// Outside these powers of ten a number is infinite or zero.
	greatestMagnitude, leastMagnitude = 310, -330
)

// ParseNumber returns the float64 nearest to a decimal number, or an infinity, in time proportional to its length.
// strconv alone takes a thousand times longer for some short numbers, such as 5e-324, than for others.
func ParseNumber(text string) float64 {
	end := len(text) // of the digits before the exponent
	for i := range len(text) {
		if text[i]|0x20 == 'e' {
			end = i
			break
		}
	}
	exponent := 0
	if end < len(text) {
		exponent, _ = strconv.Atoi(text[end+1:]) // out of range, it is the greatest or least int
		exponent = min(max(exponent, -1<<30), 1<<30)
	}
	if end <= 19 && max(exponent, -exponent) < 285 || end <= 40 && exponent == 0 {
		number, _ := strconv.ParseFloat(text, 64) // which these cannot fail
		return number
	}
	unsigned, negative := strings.CutPrefix(text[:end], "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	number := scaled(strings.TrimLeft(whole+fraction, "0"), exponent-len(fraction))
	if negative {
		return -number
	}
	return number
}

// scaled rounds digits × 10^exponent.
func scaled(digits string, exponent int) float64 {
	switch magnitude := len(digits) + exponent; {
	case digits == "" || magnitude < leastMagnitude:
		return 0
	case magnitude > greatestMagnitude:
		return math.Inf(1)
	case len(digits) > decisiveDigits:
		last := "1"
		if strings.Trim(digits[decisiveDigits:], "0") == "" {
			last = "0"
		}
		digits, exponent = digits[:decisiveDigits]+last, magnitude-decisiveDigits-1
	}
	var n, rest big.Int
	n.SetString(digits, 10)
	shift := 0
	if power := powersOfTen()[max(exponent, -exponent)]; exponent >= 0 {
		n.Mul(&n, power)
	} else {
		// The quotient has bits to spare, and the last of them says whether it is exact.
		shift = max(power.BitLen()-n.BitLen()+60, 0)
		if n.QuoRem(n.Lsh(&n, uint(shift)), power, &rest); rest.Sign() != 0 {
			n.SetBit(&n, 0, 1)
		}
	}
	var exact big.Float
	number, _ := exact.SetMantExp(exact.SetInt(&n), -shift).Float64()
	return number
}

var powersOfTen = sync.OnceValue(func() []*big.Int {
	powers := []*big.Int{big.NewInt(1)}
	for i := range decisiveDigits + 1 - leastMagnitude {
		powers = append(powers, new(big.Int).Mul(powers[i], big.NewInt(10)))
	}
	return powers
})
