package measure

import (
	"encoding/binary"
	"hash/fnv"
	"math"
)

// YCSB draws a rank among ten billion, whatever the number of keys, and hashes it to a key.
const (
	zipfSkew  = 0.99
	zipfRanks = 1e10
	zipfSum   = 26.46902820178302 // of 1/rank^skew over all ranks
)

// Zipfian is YCSB's scrambled Zipfian distribution: a few keys are very popular, and they lie scattered.
type Zipfian struct {
	keys          uint64
	firstTwo, eta float64
}

// NewZipfian covers the keys from 0 up to, but without, the given one.
func NewZipfian(keys int) Zipfian {
	firstTwo := 1 + math.Pow(2, -zipfSkew)
	return Zipfian{uint64(keys), firstTwo, (1 - math.Pow(2/zipfRanks, 1-zipfSkew)) / (1 - firstTwo/zipfSum)}
}

// At turns a uniform number in [0, 1) into a key, by the method of Gray et al. (SIGMOD 1994).
func (z Zipfian) At(uniform float64) int {
	var rank uint64
	switch weight := uniform * zipfSum; {
	case weight >= z.firstTwo:
		rank = uint64(zipfRanks * math.Pow(z.eta*(uniform-1)+1, 1/(1-zipfSkew)))
	case weight >= 1:
		rank = 1
	}
	hash := fnv.New64a()
	hash.Write(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), rank))
	return int(hash.Sum64() % z.keys)
}
