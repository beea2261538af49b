package encode

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

const timeLayout = "15:04:05.999999999"

// scalarText appends a value that is neither NULL nor nested.
func scalarText(values arrow.Array) (appender, error) {
	switch values := values.(type) {
	case *array.Null:
		return func(dst []byte, _ int) []byte { return dst }, nil
	case *array.Boolean:
		return func(dst []byte, row int) []byte { return strconv.AppendBool(dst, values.Value(row)) }, nil
	case *array.Int8:
		return signed(values.Int8Values()), nil
	case *array.Int16:
		return signed(values.Int16Values()), nil
	case *array.Int32:
		return signed(values.Int32Values()), nil
	case *array.Int64:
		return signed(values.Int64Values()), nil
	case *array.Uint8:
		return signed(values.Uint8Values()), nil
	case *array.Uint16:
		return signed(values.Uint16Values()), nil
	case *array.Uint32:
		return signed(values.Uint32Values()), nil
	case *array.Uint64:
		return func(dst []byte, row int) []byte { return strconv.AppendUint(dst, values.Value(row), 10) }, nil
	case *array.Float32:
		return func(dst []byte, row int) []byte { return appendFloat(dst, float64(values.Value(row)), 32) }, nil
	case *array.Float64:
		return func(dst []byte, row int) []byte { return appendFloat(dst, values.Value(row), 64) }, nil
	case *array.Decimal128:
		decimal, _ := values.DataType().(*arrow.Decimal128Type)
		return func(dst []byte, row int) []byte { return appendDecimal(dst, values.Value(row), int(decimal.Scale)) }, nil
	case *array.String:
		return func(dst []byte, row int) []byte { return append(dst, values.Value(row)...) }, nil
	case *array.Binary:
		return func(dst []byte, row int) []byte { return base64.StdEncoding.AppendEncode(dst, values.Value(row)) }, nil
	case *array.Dictionary:
		text, err := scalarText(values.Dictionary())
		return func(dst []byte, row int) []byte { return text(dst, values.GetValueIndex(row)) }, err
	}
	return timeText(values)
}

func timeText(values arrow.Array) (appender, error) {
	switch values := values.(type) {
	case *array.Date32:
		return instants(values.Date32Values(), math.MaxInt32, arrow.Date32.ToTime, "T00:00:00Z"), nil
	case *array.Timestamp:
		timestamp, _ := values.DataType().(*arrow.TimestampType)
		unwanted := "Z"
		if timestamp.TimeZone != "" {
			unwanted = ""
		}
		return instants(values.TimestampValues(), math.MaxInt64, func(t arrow.Timestamp) time.Time { return t.ToTime(timestamp.Unit) }, unwanted), nil
	case *array.Time64:
		clock, _ := values.DataType().(*arrow.Time64Type)
		return func(dst []byte, row int) []byte {
			if time.Duration(values.Value(row))*clock.Unit.Multiplier() == 24*time.Hour {
				return append(dst, "24:00:00"...)
			}
			return values.Value(row).ToTime(clock.Unit).AppendFormat(dst, timeLayout)
		}, nil
	case *array.MonthDayNanoInterval:
		return func(dst []byte, row int) []byte { return appendInterval(dst, values.Value(row)) }, nil
	}
	return nil, fmt.Errorf("encode a value of the Arrow type %s", values.DataType())
}

func signed[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](values []T) appender {
	return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(values[row]), 10) }
}

// instants leaves an unwanted ending off RFC 3339, the one layout that package time writes quickly.
func instants[T arrow.Date32 | arrow.Timestamp](values []T, infinity T, toTime func(T) time.Time, unwanted string) appender {
	return func(dst []byte, row int) []byte {
		switch values[row] {
		case infinity:
			return append(dst, "infinity"...)
		case -infinity:
			return append(dst, "-infinity"...)
		}
		dst = toTime(values[row]).AppendFormat(dst, time.RFC3339Nano)
		return dst[:len(dst)-len(unwanted)]
	}
}

func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size >= 1e15 || size != 0 && size < 1e-6: // so that no large double passes for an exact integer
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

func appendDecimal(dst []byte, unscaled decimal128.Num, scale int) []byte {
	var room [48]byte
	var digits []byte
	if low := int64(unscaled.LowBits()); low>>63 == unscaled.HighBits() { //nolint:gosec // the sign is compared here
		digits = strconv.AppendInt(room[:0], low, 10)
	} else {
		digits = unscaled.BigInt().Append(room[:0], 10)
	}
	return appendScaled(dst, digits, scale)
}

// appendScaled puts a point before the last scale digits of an integer.
func appendScaled(dst, digits []byte, scale int) []byte {
	if scale == 0 {
		return append(dst, digits...)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	if whole := len(digits) - scale; whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// appendInterval writes an ISO 8601 duration, in which each part has its own sign.
func appendInterval(dst []byte, interval arrow.MonthDayNanoInterval) []byte {
	part := func(count int64, unit byte) {
		if count != 0 {
			dst = append(strconv.AppendInt(dst, count, 10), unit)
		}
	}
	dst = append(dst, 'P')
	part(int64(interval.Months/12), 'Y')
	part(int64(interval.Months%12), 'M')
	part(int64(interval.Days), 'D')
	clock := time.Duration(interval.Nanoseconds)
	if clock == 0 && (interval.Months != 0 || interval.Days != 0) {
		return dst
	}
	dst = append(dst, 'T')
	part(int64(clock/time.Hour), 'H')
	part(int64(clock%time.Hour/time.Minute), 'M')
	if rest := clock % time.Minute; rest != 0 || clock == 0 {
		seconds := appendScaled(nil, strconv.AppendInt(nil, int64(rest), 10), 9)
		dst = append(append(dst, bytes.TrimSuffix(bytes.TrimRight(seconds, "0"), []byte("."))...), 'S')
	}
	return dst
}
