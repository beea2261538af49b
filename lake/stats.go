package lake

import (
	"encoding/json"
	"errors"
	"math/big"
	"strings"
	"sync"
	"time"
)

// Stats are the statistics of one Parquet file. They cover its deleted rows too.
type Stats struct {
	Rows int64

	text    string
	once    sync.Once
	columns statsJSON
}

// statsJSON is Delta's form. The maps nest as the table's structs do.
type statsJSON struct {
	Rows  int64          `json:"numRecords"`
	Min   map[string]any `json:"minValues"`
	Max   map[string]any `json:"maxValues"`
	Nulls map[string]any `json:"nullCount"`
}

// Bounds enclose the values of one column in one file. Min and Max are nil if unknown, and otherwise a bool, int64,
// float64, string (in byte order), *big.Rat (Decimal) or time.Time (Date, Timestamp). They need not occur in the file.
type Bounds struct {
	Min, Max any
	Nulls    int64 // -1 if unknown
}

func parseStats(text string) (*Stats, error) {
	var counted struct {
		Rows *int64 `json:"numRecords"`
	}
	if err := json.Unmarshal([]byte(text), &counted); err != nil {
		return nil, err
	}
	if counted.Rows == nil || *counted.Rows < 0 {
		return nil, errors.New("no numRecords")
	}
	return &Stats{Rows: *counted.Rows, text: text}, nil
}

// widened returns the statistics of the same file once rows of it are deleted.
func (s *Stats) widened() *Stats {
	const suffix = `,"tightBounds":false}`
	if strings.HasSuffix(s.text, suffix) {
		return s
	}
	return &Stats{Rows: s.Rows, text: strings.TrimSuffix(s.text, "}") + suffix}
}

// Column returns the bounds of a leaf, named by its path through structs. Kind is the leaf's type in this file.
func (s *Stats) Column(kind Kind, path ...string) Bounds {
	s.once.Do(func() {
		decoder := json.NewDecoder(strings.NewReader(s.text))
		decoder.UseNumber()
		if decoder.Decode(&s.columns) != nil {
			s.columns = statsJSON{}
		}
	})
	bounds := Bounds{Min: typedBound(kind, lookUp(s.columns.Min, path)), Max: typedBound(kind, lookUp(s.columns.Max, path)), Nulls: -1}
	if nulls, ok := typedBound(Long, lookUp(s.columns.Nulls, path)).(int64); ok {
		bounds.Nulls = nulls
	}
	return bounds
}

func lookUp(tree any, path []string) any {
	for _, name := range path {
		object, _ := tree.(map[string]any)
		tree = object[name]
	}
	return tree
}

func typedBound(kind Kind, value any) any {
	switch value := value.(type) {
	case bool:
		if kind == Boolean {
			return value
		}
	case json.Number:
		switch kind {
		case Long:
			return orNil(value.Int64())
		case Double:
			return orNil(value.Float64())
		case Decimal:
			if exact, ok := new(big.Rat).SetString(value.String()); ok {
				return exact
			}
		}
	case string:
		switch kind {
		case String:
			return value
		case Date:
			return orNil(time.Parse(time.DateOnly, value))
		case Timestamp:
			return orNil(time.Parse(time.RFC3339, value))
		}
	}
	return nil
}

func orNil[T any](value T, err error) any {
	if err != nil {
		return nil
	}
	return value
}
