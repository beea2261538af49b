package analytical

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

const (
	defaultTimeTravelSeconds = 24 * 60 * 60
	maxTimeTravelSeconds     = 100 * 365 * defaultTimeTravelSeconds
	maxClusterPaths          = 4
)

// Settings is the "lake" member of a container's definition.
type Settings struct {
	Sync              bool     `json:"sync"`
	TimeTravelSeconds int64    `json:"timeTravelSeconds"`
	DeletionVectors   bool     `json:"deletionVectors"`
	ChangeDataFeed    bool     `json:"changeDataFeed,omitzero"`
	ClusterBy         []string `json:"clusterBy,omitempty"`
	BloomFilters      []string `json:"bloomFilters,omitempty"`
	// Rules take effect through a directive in the feed, and not from here.
	schema.Rules
}

// ParseSettings validates the "lake" member of a definition and fills in the defaults. An empty or null member gives
// the defaults alone. Errors are fault.Invalid.
func ParseSettings(lakeJSON []byte) (Settings, error) { return defaultsAt("").with(lakeJSON) }

// defaultsAt returns the default settings of a table. Polars ignores deletion vectors, and so returns deleted rows,
// in a local table whose path it must percent-encode; such a table goes without them unless the user asks.
func defaultsAt(location string) Settings {
	encoded := filepath.IsAbs(location) && strings.ContainsFunc(location, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune("\"#%<>?`{}", r)
	})
	return Settings{Sync: true, TimeTravelSeconds: defaultTimeTravelSeconds, DeletionVectors: !encoded}
}

func (s Settings) with(lakeJSON []byte) (Settings, error) {
	if len(lakeJSON) == 0 {
		return s, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(lakeJSON))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return s, fault.New(fault.Invalid, "the lake settings are not valid (%s): give an object with any of sync, "+
			"timeTravelSeconds, deletionVectors, changeDataFeed, clusterBy, bloomFilters, pins and exclude", strings.TrimPrefix(err.Error(), "json: "))
	}
	if s.TimeTravelSeconds < 0 || s.TimeTravelSeconds > maxTimeTravelSeconds {
		return s, fault.New(fault.Invalid, "lake.timeTravelSeconds is %d: give a number from 0 to %d",
			s.TimeTravelSeconds, int64(maxTimeTravelSeconds))
	}
	clusterBy, err := parsePaths(s.ClusterBy)
	if err != nil {
		return s, err
	}
	if len(clusterBy) > maxClusterPaths {
		return s, fault.New(fault.Invalid, "lake.clusterBy has %d paths: give at most %d", len(clusterBy), maxClusterPaths)
	}
	for _, path := range clusterBy {
		if path.HasArray() {
			return s, fault.New(fault.Invalid, "lake.clusterBy cannot order rows by %s, which lies in an array: "+
				"choose a path with one value in each document", path)
		}
	}
	if _, err := parsePaths(s.BloomFilters); err != nil {
		return s, err
	}
	return s, s.Validate()
}

func parsePaths(texts []string) ([]docpath.Path, error) {
	paths := make([]docpath.Path, len(texts))
	for i, text := range texts {
		var err error
		if paths[i], err = docpath.Parse(text); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func (s Settings) timeTravel() time.Duration { return time.Duration(s.TimeTravelSeconds) * time.Second }

func (s Settings) mode() lake.Mode {
	if s.DeletionVectors {
		return lake.ModeVectors
	}
	return lake.ModeRewrite
}

// arrangement tells files that were written under different clustering or Bloom filter settings apart.
func (s Settings) arrangement() string {
	if len(s.ClusterBy)+len(s.BloomFilters) == 0 {
		return ""
	}
	return strconv.FormatUint(xxhash.Sum64String(fmt.Sprintf("%q%q", s.ClusterBy, s.BloomFilters)), 16)
}

// statsOptions make sure of statistics for the columns by which files are most likely skipped.
func (s Settings) statsOptions(layout *schema.Layout) lake.StatsOptions {
	options := lake.StatsOptions{
		Skip:   []string{schema.DocColumn},
		Always: [][]string{{schema.IDColumn}, {schema.TimeColumn}, {schema.SeqColumn}},
	}
	clusterBy, _ := parsePaths(s.ClusterBy) // ParseSettings has checked them
	for _, path := range clusterBy {
		var names []string
		for _, field := range layout.Resolve(path) {
			names = append(names, field.Name)
		}
		if names != nil {
			options.Always = append(options.Always, names)
		}
	}
	return options
}
