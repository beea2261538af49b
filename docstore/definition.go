package docstore

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"time"

	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/jsontext"
)

const (
	defaultRetentionMinutes  = 7 * 24 * 60
	defaultMaxHistoryBytes   = 4 << 30
	defaultTimeTravelSeconds = 24 * 60 * 60
	maxDefinitionBytes       = 256 << 10
	century                  = 100 * 365 * 24 * time.Hour

	defaultPartitionKey = `{"paths":["/id"]}`
)

// Definition is a container's settings.
type Definition struct {
	Name          string
	Key           document.KeySpec
	DefaultTTL    document.TTL // Unset: nothing expires. Forever: only items with a ttl do.
	AnalyticalTTL document.TTL // how long after its last write the lake keeps an expired item

	Indexing   IndexingPolicy
	UniqueKeys []UniqueKey
	Query      *dql.Settings // computed properties, vectors and the kind of geometry

	Retention       time.Duration // how long the feed keeps a superseded version
	MaxHistoryBytes int64         // how much the feed keeps beside the live documents

	Sync       bool
	TimeTravel time.Duration
	Lake       json.RawMessage // the "lake" member, or nil

	JSON json.RawMessage // all of it with defaults filled in, and without system properties
}

type members map[string]json.RawMessage

// ParseDefinition reads the definition of a new container.
func ParseDefinition(body []byte) (Definition, error) {
	return parseDefinition(body, members{"partitionKey": []byte(defaultPartitionKey)})
}

// Revise reads a definition that is to replace d. It may leave out what cannot change: the partition key, its
// version, and the unique keys.
func (d Definition) Revise(body []byte) (Definition, error) {
	var current members
	if err := json.Unmarshal(d.JSON, &current); err != nil {
		return Definition{}, err
	}
	return parseDefinition(body, current)
}

// MarshalJSON returns d.JSON.
func (d Definition) MarshalJSON() ([]byte, error) { return d.JSON, nil }

// UnmarshalJSON is ParseDefinition.
func (d *Definition) UnmarshalJSON(data []byte) (err error) {
	*d, err = ParseDefinition(data)
	return err
}

func parseDefinition(body []byte, inherited members) (Definition, error) {
	if len(body) > maxDefinitionBytes {
		return Definition{}, fault.New(fault.TooLarge, "the container's definition is %d bytes, and the limit is %d", len(body), maxDefinitionBytes)
	}
	minified, err := document.Minify(body)
	if err != nil {
		return Definition{}, err
	}
	var all members
	if err := json.Unmarshal(minified, &all); err != nil {
		return Definition{}, err
	}
	all.dropNulls()
	for link := range containerLinks() {
		delete(all, link)
	}
	all.setDefault("partitionKey", string(inherited["partitionKey"]))
	all.setDefault("uniqueKeyPolicy", string(inherited["uniqueKeyPolicy"]))
	d := Definition{Lake: all["lake"]}
	readKey := func(all members) error { return d.readKey(all, inherited) }
	for _, read := range []func(members) error{
		d.readName, readKey, d.readLifetimes, d.readRetention, d.readIndexing, d.readUniqueKeys, d.readQuerySettings, checkOthers,
	} {
		if err := read(all); err != nil {
			return Definition{}, err
		}
	}
	d.JSON = marshal(all)
	return d, nil
}

// decode leaves the target alone if the member is absent.
func (m members) decode(name string, target any, example string) error {
	if m[name] != nil && json.Unmarshal(m[name], target) != nil {
		return fault.New(fault.Invalid, "%q is %.200s, and must look like %s", name, m[name], example)
	}
	return nil
}

func (m members) dropNulls() {
	maps.DeleteFunc(m, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
}

// setDefault gives an absent member a value, unless that is empty.
func (m members) setDefault(name, value string) {
	if m[name] == nil && value != "" {
		m[name] = []byte(value)
	}
}

func (d *Definition) readName(all members) error {
	if err := all.decode("id", &d.Name, `"orders"`); err != nil {
		return err
	}
	return checkName("container", d.Name)
}

func (d *Definition) readKey(all, inherited members) (err error) {
	var (
		key, before members
		paths       []string
		kind        string
		version     int
	)
	const example = `{"paths": ["/customerId"]}`
	if err := errors.Join(all.decode("partitionKey", &key, example), inherited.decode("partitionKey", &before, example)); err != nil {
		return err
	}
	key.dropNulls()
	key.setDefault("version", string(before["version"]))
	if text := string(key["version"]); text == `"V1"` || text == `"V2"` { // as Java writes it
		key["version"] = []byte(text[2:3])
	}
	err = errors.Join(key.decode("paths", &paths, `["/customerId"]`), key.decode("kind", &kind, `"Hash"`), key.decode("version", &version, "2"))
	if err != nil {
		return err
	}
	if d.Key, err = document.NewKeySpec(paths...); err != nil {
		return err
	}
	if kind == "" {
		if kind = "Hash"; len(paths) > 1 {
			kind = "MultiHash"
		}
	}
	if kind != "MultiHash" && (kind != "Hash" || len(paths) > 1) {
		return fault.New(fault.Invalid, `the partition key's kind must be "Hash" with one path, or "MultiHash" with up to three`)
	}
	if kind == "MultiHash" && key["version"] == nil {
		version, key["version"] = 2, marshal(2)
	}
	if key["version"] != nil && version != 2 && (version != 1 || kind == "MultiHash") {
		return fault.New(fault.Invalid, `the partition key's version is %d, and must be 2, or 1 with the kind "Hash"`, version)
	}
	d.Key = d.Key.Hashed(version)
	key["kind"] = marshal(kind)
	all["partitionKey"] = marshal(key)
	return nil
}

func (d *Definition) readLifetimes(all members) error {
	var ok bool
	if value := all["defaultTtl"]; value != nil {
		if d.DefaultTTL, ok = document.ParseTTL(value); !ok {
			return fault.New(fault.Invalid, `"defaultTtl" is %.40s, and must be -1 or 1 to %d seconds; leave it out so that nothing expires`, value, math.MaxInt32)
		}
	}
	if value := all["analyticalStorageTtl"]; value != nil && string(value) != "0" {
		if d.AnalyticalTTL, ok = document.ParseTTL(value); !ok {
			return fault.New(fault.Invalid, `"analyticalStorageTtl" is %.40s, and must be -1 (for ever), 0 (off) or up to %d seconds`, value, math.MaxInt32)
		}
	}
	return nil
}

func (d *Definition) readRetention(all members) error {
	var feed struct {
		RetentionDuration uint64
		MaxBytes          uint64
	}
	lake := struct {
		Sync              bool
		TimeTravelSeconds uint64
	}{true, defaultTimeTravelSeconds}
	err := errors.Join(
		all.decode("changeFeedPolicy", &feed, `{"retentionDuration": 10080, "maxBytes": 4294967296}, in minutes and bytes`),
		all.decode("lake", &lake, `{"sync": true, "timeTravelSeconds": 86400}`))
	if feed.RetentionDuration == 0 {
		feed.RetentionDuration = defaultRetentionMinutes
	}
	if feed.MaxBytes == 0 {
		feed.MaxBytes = defaultMaxHistoryBytes
	}
	d.Retention, d.MaxHistoryBytes = duration(feed.RetentionDuration, time.Minute), int64(min(feed.MaxBytes, math.MaxInt64))
	d.Sync, d.TimeTravel = lake.Sync, duration(lake.TimeTravelSeconds, time.Second)
	return err
}

func duration(count uint64, unit time.Duration) time.Duration {
	return time.Duration(min(count, uint64(century/unit))) * unit
}

func (d *Definition) readQuerySettings(all members) (err error) {
	d.Query, err = dql.ParseSettings(marshal(all))
	return err
}

// checkOthers looks at the settings that change nothing on a cluster with one leader.
func checkOthers(all members) error {
	var conflicts struct{ Mode, ConflictResolutionPath, ConflictResolutionProcedure string }
	return errors.Join(
		all.decode("conflictResolutionPolicy", &conflicts, `{"mode": "LastWriterWins", "conflictResolutionPath": "/_ts"}`),
		all.decode("fullTextPolicy", new(members), `{"defaultLanguage": "en-US", "fullTextPaths": []}`))
}

// marshal encodes one of this package's own values, which cannot fail.
func marshal(value any) []byte {
	text, err := jsontext.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
