// Package zorder orders documents by the values at a few paths, so that rows which are close in all of them lie close
// together. One path gives a plain sort. Several give a Z-order curve over the values' ranks, which treats paths of
// any type and spread alike.
//
// Only a fixed-size prefix of each value is kept: the order is a hint for file skipping, never a promise.
package zorder

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/internal/docpath"
)

// key compares as its value does. The first byte is the kind of value; it is 0 where there is none.
type key [32]byte

// Sorter collects the keys of documents. It is not safe for concurrent use.
type Sorter struct {
	paths  []docpath.Path
	keys   [][]key // for each path, for each document
	parser fastjson.Parser
}

// New returns a sorter for one or more paths, none of which passes through an array.
func New(paths []docpath.Path) *Sorter {
	return &Sorter{paths: paths, keys: make([][]key, len(paths))}
}

// Add takes the next document, and the time that stands for its /_ts.
func (s *Sorter) Add(doc []byte, time int64) error {
	root, err := s.parser.ParseBytes(doc)
	if err != nil {
		return err
	}
	for i, path := range s.paths {
		k := numberKey(float64(time))
		if len(path) > 1 || path[0].Name != "_ts" {
			k = valueKey(lookUp(root, path))
		}
		s.keys[i] = append(s.keys[i], k)
	}
	return nil
}

func lookUp(v *fastjson.Value, path docpath.Path) *fastjson.Value {
	for _, segment := range path {
		if v = v.Get(segment.Name); v == nil {
			break
		}
	}
	return v
}

func valueKey(v *fastjson.Value) key {
	if v == nil {
		return key{}
	}
	switch v.Type() {
	case fastjson.TypeFalse:
		return key{1}
	case fastjson.TypeTrue:
		return key{2}
	case fastjson.TypeNumber:
		n, _ := strconv.ParseFloat(v.String(), 64) // out of range gives an infinity, which sorts well
		return numberKey(n)
	case fastjson.TypeString:
		k := key{4}
		copy(k[1:], v.GetStringBytes())
		return k
	default:
		return key{}
	}
}

func numberKey(n float64) key {
	bits := math.Float64bits(n) ^ 1<<63
	if math.Signbit(n) {
		bits = ^math.Float64bits(n)
	}
	k := key{3}
	binary.BigEndian.PutUint64(k[1:], bits)
	return k
}

// Order returns the numbers of the documents, counted from 0 as they were added, in the order to store them.
func (s *Sorter) Order() []uint32 {
	count, width := len(s.keys[0]), len(s.paths)
	order := make([]uint32, count)
	for i := range order {
		order[i] = uint32(i)
	}
	bits := min(64/width, 32)
	codes := make([]uint64, count)
	for p, keys := range s.keys {
		slices.SortFunc(order, func(a, b uint32) int { return bytes.Compare(keys[a][:], keys[b][:]) })
		rank := 0
		for i, doc := range order {
			if keys[doc] != keys[order[rank]] {
				rank = i
			}
			scaled := uint64(rank) << bits / uint64(count)
			for bit := range bits {
				codes[doc] |= scaled >> bit & 1 << (bit*width + width - 1 - p)
			}
		}
	}
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Or(cmp.Compare(codes[a], codes[b]), cmp.Compare(a, b)) })
	return order
}
