package scalar

import "time"

const (
	dateLen       = len("2006-01-02")
	secondsPerDay = 24 * 60 * 60
	// Engines agree on the years 1 to 9999.
	firstSecond = -62135596800
	lastSecond  = 253402300799
)

// Date returns the days since 1970 of an ISO 8601 date such as 2024-05-01.
func Date(text []byte) (days int32, ok bool) {
	if len(text) != dateLen || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	century, year, month, day := pair(text, 0, 99), pair(text, 2, 99), pair(text, 5, 12), pair(text, 8, 31)
	if century < 0 || year < 0 || century+year == 0 || month < 1 || day < 1 {
		return 0, false
	}
	midnight := time.Date(century*100+year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return int32(midnight.Unix() / secondsPerDay), day <= 28 || midnight.Day() == day
}

// pair reads two digits that make at most limit, or returns -1.
func pair(text []byte, at, limit int) int {
	if at+2 > len(text) {
		return -1
	}
	tens, units := text[at]-'0', text[at+1]-'0'
	if v := int(tens)*10 + int(units); tens <= 9 && units <= 9 && v <= limit {
		return v
	}
	return -1
}

// Exactness says how well a timestamp stands for a text.
type Exactness uint8

// The degrees of exactness.
const (
	NoTime Exactness = iota
	// Loose needs the user's word: there is no zone or no time of day (read as UTC), there are digits past the
	// microsecond (dropped), or a space or lower case stands for T or Z.
	Loose
	// Exact is an ISO 8601 date-time with a zone that microseconds hold.
	Exact
)

// Timestamp returns the microseconds since 1970 UTC of a date-time.
func Timestamp(text []byte) (micros int64, exactness Exactness) {
	days, ok := Date(text[:min(len(text), dateLen)])
	if !ok {
		return 0, NoTime
	}
	seconds := int64(days) * secondsPerDay
	if len(text) == dateLen {
		return seconds * 1e6, Loose
	}
	separator := text[dateLen]
	clock, fraction, zone := cutClock(text[dateLen+1:])
	offset, ok := zoneOffset(zone)
	seconds += int64(clock - offset)
	if !ok || clock < 0 || separator|0x20 != 't' && separator != ' ' || seconds < firstSecond || seconds > lastSecond {
		return 0, NoTime
	}
	exactness = Exact
	if separator != 'T' || len(zone) == 0 || zone[0] == 'z' {
		exactness = Loose
	}
	micros = seconds * 1e6
	weight := int64(1e5)
	for _, c := range fraction {
		if weight == 0 && c != '0' {
			exactness = Loose
		}
		micros, weight = micros+int64(c-'0')*weight, weight/10
	}
	return micros, exactness
}

// cutClock reads 15:04, 15:04:05 or 15:04:05.123. The seconds are negative if text starts with none of them.
func cutClock(text []byte) (seconds int, fraction, rest []byte) {
	hour, minute := pair(text, 0, 23), pair(text, 3, 59)
	if hour < 0 || minute < 0 || text[2] != ':' {
		return -1, nil, nil
	}
	seconds, rest = hour*3600+minute*60, text[5:]
	second := pair(rest, 1, 59)
	if second < 0 || rest[0] != ':' {
		return seconds, nil, rest
	}
	seconds, rest = seconds+second, rest[3:]
	end := 1
	for end < len(rest) && rest[end]-'0' <= 9 {
		end++
	}
	if end == 1 || rest[0] != '.' {
		return seconds, nil, rest
	}
	return seconds, rest[1:end], rest[end:]
}

// zoneOffset reads nothing, Z, +07, +0700 or +07:00 as seconds east of UTC.
func zoneOffset(zone []byte) (seconds int, ok bool) {
	if len(zone) == 0 || len(zone) == 1 && zone[0]|0x20 == 'z' {
		return 0, true
	}
	hours, minutes := pair(zone, 1, 23), -1
	switch {
	case len(zone) == 3:
		minutes = 0
	case len(zone) == 5, len(zone) == 6 && zone[3] == ':':
		minutes = pair(zone, len(zone)-2, 59)
	}
	seconds = hours*3600 + minutes*60
	if zone[0] == '-' {
		seconds = -seconds
	}
	return seconds, hours >= 0 && minutes >= 0 && (zone[0] == '+' || zone[0] == '-')
}
