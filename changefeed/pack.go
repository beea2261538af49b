package changefeed

import (
	"bytes"
	"errors"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Each document of a packed segment is compressed by itself, so that reading one stays one file read. What makes that
// pay is the segment's dictionary, a sample of its own documents.
const (
	dictionaryBytes = 32 << 10
	dictionaryID    = 1
	maxSamples      = 512
	// decodeSlack is the room past a document that lets the library take its fast path.
	decodeSlack = 32
)

// Pack compresses one finished segment, if there is one that is still plain, and reports whether it did.
// The files that it replaces stay until Sweep.
func (f *Feed) Pack() (bool, error) {
	if f.Damage() != nil {
		return false, nil
	}
	for _, s := range f.finished(func(segment) bool { return false }) {
		if !s.packed() && s.liveBytes() >= f.segmentBytes/smallRun {
			return true, f.noteDamage(f.rewrite([]segment{s}, rewriting{pack: true}))
		}
	}
	return false, nil
}

// packer compresses the documents of one segment.
type packer struct {
	encoder *zstd.Encoder // nil if there is nothing to compress
	packed  []byte
}

// startPacking gives an empty segment its dictionary. The sample has only what the segment will hold itself, so a
// purge that finds no trace among the records leaves none in the dictionary.
func (s *segment) startPacking(sources []segment, keeps func(*Change) bool) (*packer, error) {
	var sample, buffer []byte
	for _, source := range sources {
		limit := len(sample) + int(min(int64(dictionaryBytes/len(sources)), source.liveBytes()/16))
		for n := 0; n < min(source.Count, maxSamples) && len(sample) < limit; n++ {
			const prime = 1_000_003 // scatters the picks
			at, err := source.storedSlot(n * prime % source.Count)
			if err != nil {
				return nil, err
			}
			change, err := source.read(at, &buffer)
			if err != nil {
				return nil, err
			}
			if change.Op.IsVersion() && keeps(&change) {
				sample = append(sample, change.Doc[:min(len(change.Doc), dictionaryBytes/8)]...)
			}
		}
	}
	stored := append(le.AppendUint32(nil, crc32.Checksum(sample, castagnoli)), sample...)
	if _, err := s.files.records.WriteAt(stored, fileHeader); err != nil {
		return nil, err
	}
	s.Dictionary = int64(len(stored))
	s.Bytes, s.Saved = fileHeader+s.Dictionary, -s.Dictionary
	if len(sample) == 0 {
		return new(packer), nil
	}
	// Entropy coding would save a tenth more, and make a read three times as slow.
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderDictRaw(dictionaryID, sample), zstd.WithNoEntropyCompression(true),
		zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1))
	return &packer{encoder: encoder}, err
}

// appendRecord compresses the change's document, unless that gains too little.
func (p *packer) appendRecord(dst []byte, c *Change) []byte {
	if p.encoder == nil || !c.Op.IsVersion() {
		return appendRecord(dst, c)
	}
	if p.packed = p.encoder.EncodeAll(c.Doc, le.AppendUint32(p.packed[:0], uint32(len(c.Doc)))); len(p.packed) > len(c.Doc)/8*7 {
		return appendRecord(dst, c)
	}
	packed := *c
	packed.Doc, packed.packed = p.packed, true
	return appendRecord(dst, &packed)
}

// plainSize returns the size that a record has when its document is not compressed.
func plainSize(record []byte) int {
	if record[flagsAt]&packedFlag == 0 {
		return recordSize(record)
	}
	docAt := recordHeaderSize + int(le.Uint16(record[42:])) + int(le.Uint16(record[44:]))
	return docAt + int(le.Uint32(record[docAt:]))
}

// unpacker is a decoder, and the segment whose dictionary it has.
type unpacker struct {
	decoder *zstd.Decoder
	files   *files
}

func newUnpackers() *sync.Pool {
	return &sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)) // fails only on a bad option
		return &unpacker{decoder: decoder}
	}}
}

// unpack gives a change that was stored compressed its document, which it appends to the buffer.
func (s *segment) unpack(c *Change, offset int64, buffer *[]byte) error {
	if !c.packed {
		return nil
	}
	u := s.files.shared.unpackers.Get().(*unpacker)
	defer s.files.shared.unpackers.Put(u)
	if u.files != s.files {
		dictionary, err := s.dictionary()
		if err == nil {
			err = u.decoder.ResetWithOptions(nil, zstd.WithDecoderDictRaw(dictionaryID, dictionary))
		}
		if err != nil {
			return err
		}
		u.files = s.files
	}
	size, start := int(le.Uint32(c.Doc)), len(*buffer)
	*buffer = slices.Grow(*buffer, size+decodeSlack)
	doc, err := u.decoder.DecodeAll(c.Doc[4:], (*buffer)[start:start])
	if err != nil || len(doc) != size {
		return &CorruptionError{s.files.recordsPath, offset, errors.Join(errors.New("the document cannot be decompressed"), err)}
	}
	c.Doc, c.packed = doc[:size:size], false
	return nil
}

func (s *segment) dictionary() ([]byte, error) {
	if known := s.files.dictionary.Load(); known != nil {
		return *known, nil
	}
	stored := make([]byte, max(s.Dictionary, crc32.Size))
	if err := readAt(s.files.records, stored, fileHeader); err != nil {
		return nil, err
	}
	sum, sample := stored[:crc32.Size], stored[crc32.Size:]
	if !bytes.Equal(sum, le.AppendUint32(nil, crc32.Checksum(sample, castagnoli))) {
		return nil, &CorruptionError{s.files.recordsPath, fileHeader, errors.New("the dictionary's checksum is wrong")}
	}
	s.files.dictionary.Store(&sample)
	return sample, nil
}
