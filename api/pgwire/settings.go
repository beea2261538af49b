package pgwire

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a server need not have the zones that its clients are in

	"github.com/freshetdb/freshet/api/pgwire/dialect"
	"github.com/freshetdb/freshet/query/catalog"
)

const (
	engineSetting     = "freshet.engine"
	searchPathSetting = "search_path"
	timeZoneSetting   = "timezone"
	embeddedEngine    = "embedded"

	maxSettings     = 200
	maxSettingBytes = 4096
)

type setting struct {
	name, initial string
	reported      bool                               // the client is told of each change
	check         func(value string) (string, error) // returns the usual spelling; nil if the setting is fixed
}

// knownSettings is by lower-case name. Those that take anything have no effect on an answer here.
var knownSettings = byKey(
	setting{"application_name", "", true, anything},
	setting{"client_encoding", "UTF8", true, oneOf("UTF8", "utf-8", "unicode", "'utf-8'", "sql_ascii")},
	setting{"DateStyle", "ISO, MDY", true, oneOf("ISO, MDY", "iso", "iso,mdy", "iso, ymd", "iso, dmy")},
	setting{"default_transaction_read_only", "off", true, boolean},
	setting{"in_hot_standby", "off", true, nil},
	setting{"integer_datetimes", "on", true, nil},
	setting{"IntervalStyle", "postgres", true, oneOf("postgres")},
	setting{"is_superuser", "off", true, nil},
	setting{searchPathSetting, catalog.DefaultSchema + `, "*"`, true, anything},
	setting{"server_encoding", "UTF8", true, nil},
	setting{"server_version", catalog.Version, true, nil},
	setting{"session_authorization", catalog.User, true, oneOf(catalog.User)},
	setting{"standard_conforming_strings", "on", true, oneOf("on", "true")},
	setting{"TimeZone", "UTC", true, timeZone},
	setting{engineSetting, embeddedEngine, false, engine},
	setting{"bytea_output", "hex", false, oneOf("hex")},
	setting{"client_min_messages", "notice", false, anything},
	setting{"default_transaction_isolation", "read committed", false, isolationLevel},
	setting{"escape_string_warning", "on", false, boolean},
	setting{"extra_float_digits", "1", false, anything},
	setting{"idle_in_transaction_session_timeout", "0", false, anything},
	setting{"jit", "off", false, boolean},
	setting{"lc_collate", "C", false, nil},
	setting{"lc_ctype", "C.UTF-8", false, nil},
	setting{"lc_monetary", "C", false, anything},
	setting{"lock_timeout", "0", false, anything},
	setting{"max_connections", strconv.Itoa(maxConnections), false, nil},
	setting{"max_identifier_length", "255", false, nil},
	setting{"max_index_keys", "32", false, nil},
	setting{"role", "none", false, oneOf("none", catalog.User)},
	setting{"row_security", "on", false, boolean},
	setting{"server_version_num", catalog.VersionNumber, false, nil},
	setting{"statement_timeout", "0", false, duration},
	setting{"transaction_isolation", "read committed", false, isolationLevel},
	setting{"transaction_read_only", "off", false, boolean},
	setting{"work_mem", "4MB", false, anything},
)

func byKey(all ...setting) map[string]setting {
	keyed := map[string]setting{}
	for _, s := range all {
		keyed[strings.ToLower(s.name)] = s
	}
	return keyed
}

func settingName(key string) string { return cmp.Or(knownSettings[key].name, key) }

// settings holds values by lower-case name.
type settings map[string]string

// defaultSettings are those of a key that may be limited to one database.
func defaultSettings(database string) settings {
	s := settings{}
	for key, known := range knownSettings {
		s[key] = known.initial
	}
	if database != "" {
		s[searchPathSetting] = catalog.QuoteName(database)
	}
	return s
}

func (s settings) clone() settings { return maps.Clone(s) }

func (s settings) list() []dialect.Setting {
	var all []dialect.Setting
	for _, key := range slices.Sorted(maps.Keys(s)) {
		all = append(all, dialect.Setting{Name: settingName(key), Value: s[key]})
	}
	return all
}

func errUnknownSetting(name string) error {
	return newError(undefinedObject, "unrecognized configuration parameter %q", name)
}

// set also takes an application's own settings, whose names have a dot.
func (s settings) set(name, value string) error {
	key := strings.ToLower(name)
	known, isKnown := knownSettings[key]
	_, exists := s[key]
	switch {
	case len(name)+len(value) > maxSettingBytes || !exists && len(s) >= maxSettings:
		return newError(limitExceeded, "a connection has at most %d settings, each of %d bytes", maxSettings, maxSettingBytes)
	case strings.ContainsRune(value, 0):
		return newError(invalidValue, "a setting cannot hold a NUL character")
	case !isKnown && (!strings.Contains(key, ".") || strings.HasPrefix(key, "freshet.")):
		return errUnknownSetting(name)
	case isKnown && known.check == nil:
		return newError(fixedSetting, "parameter %q cannot be changed", known.name)
	case isKnown:
		spelled, err := known.check(value)
		if refusal, ok := errors.AsType[*Error](err); ok {
			return refusal
		} else if err != nil {
			return newError(invalidValue, "invalid value %q for parameter %q: %v", value, known.name, err)
		}
		value = spelled
	}
	if s[key] = value; key == "default_transaction_read_only" {
		s["transaction_read_only"] = value
	}
	return nil
}

func (s settings) readOnly() bool { return s["transaction_read_only"] == "on" }

func (s settings) timeout() time.Duration {
	timeout, _ := parseDuration(s["statement_timeout"]) // checked when it was set
	return timeout
}

func (s settings) zone() *time.Location {
	zone, _ := time.LoadLocation(s.engineZone()) // checked when it was set
	return zone
}

// engineZone is empty for UTC.
func (s settings) engineZone() string {
	if zone := s[timeZoneSetting]; zone != "UTC" && zone != "Etc/UTC" && zone != "GMT" {
		return zone
	}
	return ""
}

func anything(value string) (string, error) { return value, nil }

func oneOf(usual string, others ...string) func(string) (string, error) {
	return func(value string) (string, error) {
		if !strings.EqualFold(value, usual) && !slices.Contains(others, strings.ToLower(value)) {
			return "", errors.New("only " + usual + " is supported")
		}
		return usual, nil
	}
}

func boolean(value string) (string, error) {
	switch strings.ToLower(value) {
	case "on", "true", "yes", "1":
		return "on", nil
	case "off", "false", "no", "0":
		return "off", nil
	}
	return "", errors.New("give on or off")
}

func engine(value string) (string, error) {
	if value = strings.ToLower(value); value != embeddedEngine && value != "spark" {
		return "", errors.New("give embedded or spark")
	}
	return value, nil
}

func isolationLevel(value string) (string, error) {
	if value = strings.ToLower(value); value != "read committed" && value != "read uncommitted" {
		return "", newError(notSupported, "the isolation level %s is not supported: each statement has a snapshot of its own, as in READ COMMITTED", value)
	}
	return value, nil
}

func duration(value string) (string, error) {
	_, err := parseDuration(value)
	return value, err
}

func parseDuration(value string) (time.Duration, error) {
	value = strings.TrimSuffix(strings.ReplaceAll(value, " ", ""), "in") // of min
	if strings.Trim(value, "0123456789.") == "" {
		value += "ms"
	}
	parsed, err := time.ParseDuration(value)
	if err != nil || parsed < 0 {
		return 0, errors.New("give milliseconds, or a number with ms, s, min or h")
	}
	return parsed, nil
}

// timeZone takes a zone's name, or whole hours: a number counts east, and GMT+n counts west, as POSIX has it.
func timeZone(value string) (string, error) {
	name := value
	offset := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(value), "GMT"), "UTC"), ":00")
	if west, err := strconv.Atoi(cmp.Or(offset, "0")); err == nil && value != "" {
		if offset == value {
			west = -west
		}
		switch {
		case west == 0:
			name = "UTC"
		case west > 0:
			name = "Etc/GMT+" + strconv.Itoa(west)
		default:
			name = "Etc/GMT" + strconv.Itoa(west)
		}
	}
	if _, err := time.LoadLocation(name); err != nil || name == "" || name == "Local" {
		return "", errors.New("give a zone's name, such as UTC or Europe/Paris")
	}
	return name, nil
}
