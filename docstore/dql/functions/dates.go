package functions

import (
	"math"
	"slices"
	"time"

	"github.com/freshetdb/freshet/docstore/dql/value"
)

const (
	dateSteps   = 20                            // reading and writing a date
	windowsTick = -11644473600 * ticksPerSecond // the year 1601, before which no bin starts
)

func dateFunctions() []Function {
	timestamp := func(ticks int64) value.Value { return value.OfInt(floorDiv(ticks, ticksPerMilli)) }
	return slices.Concat(
		current("GETCURRENTDATETIME", dateValue), current("GETCURRENTTIMESTAMP", timestamp), current("GETCURRENTTICKS", value.OfInt),
		with(Volatile, define("NOW", "?si", fromNow(1)), define("AGO", "si", fromNow(-1))),
		[]Function{
			ofDate("DATETIMETOTIMESTAMP", timestamp), ofDate("DATETIMETOTICKS", value.OfInt),
			datePart("YEAR"), datePart("MONTH"), datePart("DAY"),
			sinceEpoch("TIMESTAMPTODATETIME", ticksPerMilli), sinceEpoch("TICKSTODATETIME", 1),
			dated("DATETIMEADD", "sis", 0, 2, func(p part, ticks int64, args []value.Value) value.Value {
				return shifted(p, ticks, integer(args[1]))
			}),
			dated("DATETIMEPART", "ss", 0, 1, func(p part, ticks int64, _ []value.Value) value.Value {
				return value.OfInt(int64(p.read(timeOf(ticks))))
			}),
			dated("DATETIMEDIFF", "sss", 0, 1, dateDiff),
			dated("DATETIMEBIN", "ss?is", 1, 0, dateBin),
			define("DATETIMEFROMPARTS", "iii?iiii", dateFromParts),
			define("DATETIMEFORMAT", "ss", func(c *Context, args []value.Value) value.Value {
				ticks, ok := parseDate(args[0].Str())
				if !ok {
					return value.Value{}
				}
				c.Product(args[1].Size(), dateSteps)
				c.Reserve(3 * args[1].Size())
				return value.OfString(formatDate(timeOf(ticks), args[1].Str()))
			}),
		})
}

// current defines a function of the clock and its static twin. The clock stands still during a query.
func current(name string, spell func(ticks int64) value.Value) []Function {
	read := func(c *Context, _ []value.Value) value.Value {
		c.Step(dateSteps)
		return spell(ticksOf(c.Now))
	}
	return with(Volatile, define(name, "", read), define(name+"STATIC", "", read))
}

func fromNow(sign int64) body {
	return func(c *Context, args []value.Value) value.Value {
		if c.Step(dateSteps); len(args) == 0 {
			return dateValue(ticksOf(c.Now))
		}
		p, ok := parsePart(args[0].Str())
		if !ok || len(args) == 1 {
			return value.Value{}
		}
		return shifted(p, ticksOf(c.Now), sign*integer(args[1]))
	}
}

func ofDate(name string, read func(ticks int64) value.Value) Function {
	return define(name, "s", func(c *Context, args []value.Value) value.Value {
		c.Step(dateSteps)
		if ticks, ok := parseDate(args[0].Str()); ok {
			return read(ticks)
		}
		return value.Value{}
	})
}

func datePart(name string) Function {
	p, _ := parsePart(name)
	return ofDate(name, func(ticks int64) value.Value { return value.OfInt(int64(p.read(timeOf(ticks)))) })
}

func sinceEpoch(name string, unit int64) Function {
	return define(name, "i", func(c *Context, args []value.Value) value.Value {
		c.Step(dateSteps)
		if n := integer(args[0]); firstTick/unit <= n && n <= lastTick/unit {
			return dateValue(n * unit)
		}
		return value.Value{}
	})
}

// dated defines a function that takes a part and a date at the given places among its arguments.
func dated(name, signature string, partAt, dateAt int, f func(p part, ticks int64, args []value.Value) value.Value) Function {
	return define(name, signature, func(c *Context, args []value.Value) value.Value {
		c.Step(dateSteps)
		p, known := parsePart(args[partAt].Str())
		if ticks, valid := parseDate(args[dateAt].Str()); known && valid {
			return f(p, ticks, args)
		}
		return value.Value{}
	})
}

func shifted(p part, ticks, n int64) value.Value {
	if moved, ok := p.add(ticks, n); ok {
		return dateValue(moved)
	}
	return value.Value{}
}

func dateDiff(p part, from int64, args []value.Value) value.Value {
	to, ok := parseDate(args[2].Str())
	crossed := p.ordinal(to) - p.ordinal(from)
	switch {
	case !ok:
		return value.Value{}
	case p.nanos != 1:
		return value.OfInt(crossed)
	case max(crossed, -crossed) > math.MaxInt64/100:
		return value.OfFloat(float64(crossed) * 100)
	}
	return value.OfInt(crossed * 100)
}

func dateBin(p part, ticks int64, args []value.Value) value.Value {
	size, origin, ok := int64(1), int64(0), true
	if len(args) > 2 {
		size = integer(args[2])
	}
	if len(args) > 3 {
		origin, ok = parseDate(args[3].Str())
	}
	if !ok || size <= 0 || origin < windowsTick {
		return value.Value{}
	}
	if p.months > 0 {
		parts := p.ordinal(ticks) - p.ordinal(origin)
		if start, _ := p.add(origin, parts); start > ticks {
			parts--
		}
		return shifted(p, origin, floorDiv(parts, size)*size)
	}
	width, ok := p.span(size)
	if !ok {
		return value.Value{}
	}
	width = max(width, 1)
	return dateValue(origin + floorDiv(ticks-origin, width)*width)
}

func dateFromParts(c *Context, args []value.Value) value.Value {
	c.Step(dateSteps)
	var given [7]int
	for i, arg := range args {
		given[i] = position(arg)
	}
	t := time.Date(given[0], time.Month(given[1]), given[2], given[3], given[4], given[5], given[6]*100, time.UTC)
	if given[0] < 1 || given[0] > 9999 || given != [7]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 100} {
		return value.Value{}
	}
	return dateValue(ticksOf(t))
}
