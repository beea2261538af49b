package column

import (
	"bytes"
	"hash/crc32"
	"hash/maphash"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Encoder is the scratch space that the chunks of one file share.
type Encoder struct {
	body, compressed  []byte
	encoded, expanded []byte
	indexes           []int32
	header            bytes.Buffer
	thrift            *thrift.Encoder
	zstd              *zstd.Encoder // made when first needed
	seed              maphash.Seed
	buffered          int
}

// NewEncoder returns an Encoder.
func NewEncoder() *Encoder {
	e := &Encoder{seed: maphash.MakeSeed()}
	e.thrift = thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&e.header))
	return e
}

// Buffered returns the size of the pages and dictionaries that are not yet written.
func (e *Encoder) Buffered() int { return e.buffered }

// marshal returns a header's bytes, which are valid until the next call.
func (e *Encoder) marshal(header any) ([]byte, error) {
	e.header.Reset()
	err := e.thrift.Encode(header)
	return e.header.Bytes(), err
}

// compressZstd has an encoder of its own. parquet-go's takes 16 MB, which outlives the file in a pool.
func (e *Encoder) compressZstd(body []byte) (_ []byte, err error) {
	if e.zstd == nil {
		e.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(1),
			zstd.WithZeroFrames(true), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
		if err != nil {
			return nil, err
		}
	}
	return e.zstd.EncodeAll(body, e.compressed[:0]), nil
}

// seal returns a page: its header, completed here, and its compressed body. It also gives the size uncompressed.
func (e *Encoder) seal(header *format.PageHeader, body []byte, codec format.CompressionCodec) (page []byte, size int, err error) {
	stored := body
	switch codec {
	case format.Snappy:
		// parquet-go's codec takes the slower of the library's two Snappy encoders.
		e.compressed = s2.EncodeSnappy(e.compressed[:cap(e.compressed)], body)
		stored = e.compressed
	case format.Zstd:
		if e.compressed, err = e.compressZstd(body); err != nil {
			return nil, 0, err
		}
		stored = e.compressed
	default:
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(stored))
	header.CRC = int32(crc32.ChecksumIEEE(stored))
	encoded, err := e.marshal(header)
	return slices.Concat(encoded, stored), len(encoded) + len(body), err
}
