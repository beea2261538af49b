package values

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// PostgreSQL counts from the year 2000.
const (
	epochDays   = 10957
	epochMicros = epochDays * 24 * 3600 * 1_000_000
)

func since2000[T arrow.Date32 | int64](value, infinity, epoch T) T {
	switch value {
	case infinity:
		return infinity
	case -infinity:
		return -infinity - 1
	}
	return value - epoch
}

func microsOf(column *array.Timestamp) func(row int) int64 {
	unit := int64(column.DataType().(*arrow.TimestampType).Unit.Multiplier() / time.Microsecond)
	return func(row int) int64 {
		if value := int64(column.Value(row)); value == math.MaxInt64 || value == -math.MaxInt64 {
			return value
		}
		return int64(column.Value(row)) * unit
	}
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func appendDate(dst []byte, date arrow.Date32) []byte {
	if date == math.MaxInt32 || date == -math.MaxInt32 {
		return appendInfinity(dst, date < 0)
	}
	t := date.ToTime()
	return appendEra(appendDay(dst, t), t)
}

// appendTimestamp shows no offset if zone is nil.
func appendTimestamp(dst []byte, micros int64, zone *time.Location) []byte {
	if micros == math.MaxInt64 || micros == -math.MaxInt64 {
		return appendInfinity(dst, micros < 0)
	}
	t := time.UnixMicro(micros).UTC()
	if zone != nil {
		t = t.In(zone)
	}
	hour, minute, second := t.Clock()
	dst = appendClock(append(appendDay(dst, t), ' '), hour, minute, second, t.Nanosecond()/1000)
	if zone != nil {
		_, offset := t.Zone()
		dst = append(dst, "+-"[bit(offset < 0)])
		offset = max(offset, -offset)
		dst = appendClock(dst, offset/3600, offset/60%60, offset%60, 0)
		dst = bytes.TrimSuffix(bytes.TrimSuffix(dst, []byte(":00")), []byte(":00"))
	}
	return appendEra(dst, t)
}

func appendDay(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	dst = appendPadded(dst, max(year, 1-year), 1000)
	return appendPadded(append(appendPadded(append(dst, '-'), int(month), 10), '-'), day, 10)
}

func appendEra(dst []byte, t time.Time) []byte {
	if t.Year() < 1 {
		return append(dst, " BC"...)
	}
	return dst
}

func appendClock(dst []byte, hour, minute, second, micros int) []byte {
	dst = appendPadded(append(appendPadded(append(appendPadded(dst, hour, 10), ':'), minute, 10), ':'), second, 10)
	if micros == 0 {
		return dst
	}
	return bytes.TrimRight(appendPadded(append(dst, '.'), micros, 100_000), "0")
}

// appendPadded writes at least as many digits as the power of ten has.
func appendPadded(dst []byte, n, power int) []byte {
	if power == 10 && n < 100 {
		return append(dst, byte('0'+n/10), byte('0'+n%10))
	}
	for ; power > max(n, 1); power /= 10 {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

// appendInterval writes the style named postgres, in which a part that follows a negative one always has a sign.
func appendInterval(dst []byte, interval arrow.MonthDayNanoInterval) []byte {
	start, afterNegative := len(dst), false
	begin := func(negative bool) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if negative || afterNegative {
			dst = append(dst, "+-"[bit(negative)])
		}
		afterNegative = negative
	}
	for i, count := range []int64{int64(interval.Months / 12), int64(interval.Months % 12), int64(interval.Days)} {
		if count != 0 {
			begin(count < 0)
			dst = fmt.Appendf(dst, "%d %s%s", max(count, -count), []string{"year", "mon", "day"}[i], "s"[:bit(count != 1)])
		}
	}
	if micros := int(interval.Nanoseconds / 1000); micros != 0 || len(dst) == start {
		begin(micros < 0)
		micros = max(micros, -micros)
		dst = appendClock(dst, micros/3600e6, micros/60e6%60, micros/1e6%60, micros%1e6)
	}
	return dst
}
