package functions

import (
	"fmt"
	"strings"
	"time"

	"github.com/freshetdb/freshet/docstore/dql/value"
)

// Dates are counted in ticks of 100 ns since 1970, and lie in the years 1 to 9999.
const (
	ticksPerMilli  = 10_000
	ticksPerSecond = 1000 * ticksPerMilli
	firstTick      = -62135596800 * ticksPerSecond
	lastTick       = 253402300800*ticksPerSecond - 1
)

func ticksOf(t time.Time) int64 { return t.Unix()*ticksPerSecond + int64(t.Nanosecond()/100) }

func timeOf(ticks int64) time.Time {
	return time.Unix(ticks/ticksPerSecond, ticks%ticksPerSecond*100).UTC()
}

func dateValue(ticks int64) value.Value {
	if ticks < firstTick || ticks > lastTick {
		return value.Value{}
	}
	return value.OfString(timeOf(ticks).Format("2006-01-02T15:04:05.0000000Z"))
}

// parseDate reads a day, or a day and a time with at most seven decimals. The only zone is an optional Z.
func parseDate(s string) (ticks int64, ok bool) {
	const day, second, fraction = len(time.DateOnly), len(time.DateTime), len(time.DateTime + ".0000000")
	s = strings.TrimSuffix(s, "Z")
	layout := time.DateOnly
	switch {
	case len(s) == day:
	case len(s) < second || len(s) > fraction || len(s) > second && s[second] != '.' || s[day+1] == ' ' || s[day+3] != ':':
		return 0, false
	case s[day] == ' ':
		layout = time.DateTime
	default:
		layout = "2006-01-02T15:04:05"
	}
	t, err := time.Parse(layout, s)
	return ticksOf(t), err == nil && t.Year() > 0
}

// part is a unit of the calendar: some months, or else some nanoseconds.
type part struct {
	months, nanos int64
	read          func(time.Time) int
}

func parsePart(name string) (part, bool) {
	fraction := func(nanos int) part {
		return part{nanos: int64(nanos), read: func(t time.Time) int { return t.Nanosecond() / nanos }}
	}
	switch strings.ToLower(name) {
	case "year", "yyyy", "yy":
		return part{months: 12, read: time.Time.Year}, true
	case "month", "mm", "m":
		return part{months: 1, read: func(t time.Time) int { return int(t.Month()) }}, true
	case "day", "dd", "d":
		return part{nanos: int64(24 * time.Hour), read: time.Time.Day}, true
	case "hour", "hh":
		return part{nanos: int64(time.Hour), read: time.Time.Hour}, true
	case "minute", "mi", "n":
		return part{nanos: int64(time.Minute), read: time.Time.Minute}, true
	case "second", "ss", "s":
		return part{nanos: int64(time.Second), read: time.Time.Second}, true
	case "millisecond", "ms":
		return fraction(1e6), true
	case "microsecond", "mcs":
		return fraction(1e3), true
	case "nanosecond", "ns":
		return fraction(1), true
	}
	return part{}, false
}

// span returns n parts in ticks, unless that is longer than the calendar.
func (p part) span(n int64) (ticks int64, ok bool) {
	if p.nanos == 1 {
		return n / 100, true
	}
	unit := p.nanos / 100
	most := (lastTick - firstTick) / unit
	return n * unit, -most <= n && n <= most
}

// add keeps the day of the month, or takes the last day of a shorter month.
func (p part) add(ticks, n int64) (int64, bool) {
	if p.months == 0 {
		span, ok := p.span(n)
		return ticks + span, ok
	}
	if most := 12 * 9999 / p.months; n < -most || n > most {
		return 0, false
	}
	t := timeOf(ticks)
	moved := t.AddDate(0, int(n*p.months), 0)
	if moved.Day() != t.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return ticksOf(moved), true
}

// ordinal numbers the parts of the calendar, with ticks standing for nanoseconds.
func (p part) ordinal(ticks int64) int64 {
	if p.months == 0 {
		return floorDiv(ticks, max(p.nanos/100, 1))
	}
	t := timeOf(ticks)
	return (int64(t.Year())*12 + int64(t.Month()) - 1) / p.months
}

func floorDiv(a, positive int64) int64 {
	if a%positive < 0 {
		return a/positive - 1
	}
	return a / positive
}

// formatDate follows .NET's custom date formats, in English.
func formatDate(t time.Time, format string) string {
	var out strings.Builder
	for format != "" {
		letter := format[0]
		if letter == '\\' && len(format) > 1 {
			out.WriteByte(format[1])
			format = format[2:]
			continue
		}
		rest := strings.TrimLeftFunc(format[1:], func(r rune) bool { return r == rune(letter) && letter < 0x80 })
		out.WriteString(formatField(t, format[:len(format)-len(rest)]))
		format = rest
	}
	return out.String()
}

// formatField spells a run of one letter.
func formatField(t time.Time, run string) string {
	padded := func(n int) string { return fmt.Sprintf("%0*d", min(len(run), 2), n) }
	named := func(n int, name string) string {
		switch {
		case len(run) < 3:
			return padded(n)
		case len(run) == 3:
			return name[:3]
		}
		return name
	}
	switch run[0] {
	case 'y':
		if len(run) < 3 {
			return padded(t.Year() % 100)
		}
		return fmt.Sprintf("%0*d", min(len(run), 5), t.Year())
	case 'M':
		return named(int(t.Month()), t.Month().String())
	case 'd':
		return named(t.Day(), t.Weekday().String())
	case 'H':
		return padded(t.Hour())
	case 'h':
		return padded((t.Hour()+11)%12 + 1)
	case 'm':
		return padded(t.Minute())
	case 's':
		return padded(t.Second())
	case 't':
		return t.Format("PM")[:min(len(run), 2)]
	case 'f', 'F':
		digits := fmt.Sprintf("%07d", t.Nanosecond()/100)[:min(len(run), 7)]
		if run[0] == 'F' {
			return strings.TrimRight(digits, "0")
		}
		return digits
	}
	return run
}
