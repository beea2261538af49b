package scalar_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/analytical/schema/scalar"
)

func randomNumber(random *rand.Rand) string {
	digits := func() string {
		text := make([]byte, 1+random.IntN(1+random.IntN(24)))
		for i := range text {
			text[i] = "0001234567899"[random.IntN(13)]
		}
		return string(text)
	}
	whole, _ := new(big.Int).SetString(digits(), 10)
	parts := []string{"-", whole.String(), "." + digits(), fmt.Sprintf("e%+d", random.IntN(41)-20)}
	for _, optional := range []int{0, 2, 3} {
		if random.IntN(2) == 0 {
			parts[optional] = ""
		}
	}
	return strings.Join(parts, "")
}

func TestNumbersAgreeWithBigArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	power := func(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
	for range 30_000 {
		text := randomNumber(random)
		exact, _ := new(big.Rat).SetString(text)
		if v, ok := scalar.Int64([]byte(text)); ok != (exact.IsInt() && exact.Num().IsInt64()) || ok && v != exact.Num().Int64() {
			t.Fatalf("Int64(%s) = %d, %v", text, v, ok)
		}

		precision := 1 + random.IntN(scalar.MaxDigits)
		scale := random.IntN(precision + 1)
		scaled := new(big.Rat).Mul(exact, new(big.Rat).SetInt(power(scale)))
		v, ok := scalar.Decimal([]byte(text), precision, scale)
		got := new(big.Int).Lsh(big.NewInt(int64(v.High)), 64)
		got.Add(got, new(big.Int).SetUint64(v.Low))
		if ok != (scaled.IsInt() && scaled.Num().CmpAbs(power(precision)) < 0) || ok && got.Cmp(scaled.Num()) != 0 {
			t.Fatalf("Decimal(%s, %d, %d) = %s, %v", text, precision, scale, got, ok)
		}

		nearest, _ := strconv.ParseFloat(text, 64)
		mantissa, _, _ := strings.Cut(text, "e")
		digits := len(strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0"))
		printed, _ := new(big.Rat).SetString(strconv.FormatFloat(nearest, 'e', digits-1, 64))
		double, ok := scalar.Double([]byte(text))
		if ok != (printed.Cmp(exact) == 0) || ok != scalar.FitsDouble([]byte(text)) || ok && math.Float64bits(double) != math.Float64bits(nearest) {
			t.Fatalf("Double(%s) = %v, %v", text, double, ok)
		}
	}
}

func TestEdgesOfDouble(t *testing.T) {
	for text, fits := range map[string]bool{
		"1.7976931348623157e308": true, "1.8e308": false, "5e-324": true, "4e-324": false, "1e-400": false,
		"5.684341886080802e-14": true, "0e99999999999999999999": true, "1e99999999999999999999": false, "1e-99999999999999999999": false,
		"0.1" + strings.Repeat("0", 1000): true, "0." + strings.Repeat("1", 1000): false,
	} {
		if scalar.FitsDouble([]byte(text)) != fits {
			t.Errorf("FitsDouble(%s) is not %v", text, fits)
		}
	}
}

func TestTimestamp(t *testing.T) {
	const noon = "2024-05-01T12:00:00Z"
	for exactness, cases := range map[scalar.Exactness]map[string]string{
		scalar.Exact: {
			noon: noon, "2024-05-01T12:00Z": noon, "2024-05-01T17:30:00+05:30": noon, "2024-05-01T05:00:00.000-0700": noon, "2024-05-01T13:00:00+01": noon,
			"1969-12-31T23:59:59.5000000Z": "1969-12-31T23:59:59.5Z", "9999-12-31T23:59:59.999999Z": "9999-12-31T23:59:59.999999Z",
		},
		scalar.Loose: {
			"2024-05-01T12:00:00": noon, "2024-05-01 12:00:00Z": noon, "2024-05-01T12:00:00z": noon, "2024-05-01T12:00:00.0000009Z": noon,
			"2024-05-01": "2024-05-01T00:00:00Z",
		},
	} {
		for text, want := range cases {
			micros, got := scalar.Timestamp([]byte(text))
			if at := time.UnixMicro(micros).UTC().Format(time.RFC3339Nano); got != exactness || at != want {
				t.Errorf("Timestamp(%s) = %s, %d", text, at, got)
			}
		}
	}
	for _, text := range []string{
		"", "2024-05", "2024-13-01", "2024-04-31", "1900-02-29", "0000-01-01", "2024-05-01T", "2024-05-01T24:00:00Z", "2024-05-01T12:00:60Z",
		"2024-05-01T12:00:00.Z", "2024-05-01T12:00:00+1", "2024-05-01T12:00:00+01:", "2024-05-01T12:00:00Zx", "2024-05-01_12:00:00Z",
		"2024-05-01T12:00:00 01:00", "9999-12-31T23:00:00-01:00",
	} {
		if _, got := scalar.Timestamp([]byte(text)); got != scalar.NoTime {
			t.Errorf("Timestamp(%s) is a time", text)
		}
	}
}

func FuzzTimestampAgreesWithTime(f *testing.F) {
	f.Add("2024-02-29T23:59:59.123456-07:30")
	f.Fuzz(func(t *testing.T, text string) {
		micros, exactness := scalar.Timestamp([]byte(text))
		if want, err := time.Parse(time.RFC3339, text); err == nil && exactness != scalar.NoTime && want.UnixMicro() != micros {
			t.Fatalf("%s gives %d, not %d", text, micros, want.UnixMicro())
		}
	})
}
