package column

import (
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/bloom/xxhash"
	"github.com/parquet-go/parquet-go/format"
)

// bloomBitsPerValue gives about one false positive in a hundred, or fewer.
const bloomBitsPerValue = 11

func appendHashes(hashes []uint64, t Type, plain []byte) []uint64 {
	for len(plain) > 0 {
		var value []byte
		value, plain = t.cut(plain)
		if t == Double && double(value) == 0 {
			hashes, value = append(hashes, xxhash.Sum64([]byte(positiveZero))), []byte(negativeZero)
		}
		hashes = append(hashes, xxhash.Sum64(value))
	}
	return hashes
}

// WriteBloomFilter writes the chunk's filter, if it has one, at the given offset of the file, and enters it in meta.
func (c *Chunk) WriteBloomFilter(e *Encoder, out io.Writer, offset int64, meta *format.ColumnMetaData) error {
	if len(c.hashes) == 0 {
		return nil
	}
	// Some readers take only a power of two.
	blocks := 1 << bits.Len(uint(bloom.NumSplitBlocksOf(int64(len(c.hashes)), bloomBitsPerValue)-1))
	filter := make(bloom.SplitBlockFilter, blocks)
	filter.InsertBulk(c.hashes)
	c.hashes = c.hashes[:0]
	header, err := e.marshal(&format.BloomFilterHeader{
		NumBytes:    int32(len(filter.Bytes())),
		Algorithm:   format.BloomFilterAlgorithm{Value: &format.SplitBlockAlgorithm{}},
		Hash:        format.BloomFilterHash{Value: &format.XxHash{}},
		Compression: format.BloomFilterCompression{Value: &format.BloomFilterUncompressed{}},
	})
	if err != nil {
		return err
	}
	length, err := out.Write(slices.Concat(header, filter.Bytes()))
	meta.BloomFilterOffset, meta.BloomFilterLength = offset, int32(length)
	return err
}
