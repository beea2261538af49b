package column

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
)

// Run is so many entries at one definition level.
type Run struct {
	Level uint8
	Count uint32
}

// Levels places a page's values in their rows. The entries at MaxDefinition have a value; the others are nulls.
type Levels struct {
	Definitions   []Run
	MaxDefinition uint8
	Repetitions   *Repetitions // nil outside lists
}

// Repetitions holds a repetition level for each entry. All leaves of a list's elements share it, and so its encoding.
type Repetitions struct {
	Levels  []uint8
	Max     uint8
	encoded []byte
}

// Reset empties r for levels up to the one given.
func (r *Repetitions) Reset(maxLevel uint8) {
	r.Levels, r.Max, r.encoded = r.Levels[:0], maxLevel, r.encoded[:0]
}

func (l Levels) count() (entries, nulls int) {
	for _, run := range l.Definitions {
		if entries += int(run.Count); run.Level < l.MaxDefinition {
			nulls += int(run.Count)
		}
	}
	return entries, nulls
}

// appendLevels encodes the levels as a data page starts with them.
func (e *Encoder) appendLevels(page []byte, levels Levels, entries int) (_ []byte, err error) {
	if r := levels.Repetitions; r != nil {
		if len(r.encoded) == 0 {
			if r.encoded, err = hybrid(r.Max).EncodeLevels(r.encoded, r.Levels); err != nil {
				return nil, err
			}
		}
		page = appendSized(page, r.encoded)
	}
	// Runs are written as they are, unless they are so short that packing bits is smaller.
	const shortRun = 8
	e.encoded = e.encoded[:0]
	if entries >= shortRun*len(levels.Definitions) || entries < shortRun {
		for _, run := range levels.Definitions {
			e.encoded = append(binary.AppendUvarint(e.encoded, uint64(run.Count)<<1), run.Level)
		}
		return appendSized(page, e.encoded), nil
	}
	e.expanded = e.expanded[:0]
	for _, run := range levels.Definitions {
		for range run.Count {
			e.expanded = append(e.expanded, run.Level)
		}
	}
	e.encoded, err = hybrid(levels.MaxDefinition).EncodeLevels(e.encoded, e.expanded)
	return appendSized(page, e.encoded), err
}

func hybrid(maxLevel uint8) *rle.Encoding { return &rle.Encoding{BitWidth: bits.Len8(maxLevel)} }

func appendSized(dst, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(data))), data...)
}
