// Package vector encodes Delta deletion vectors: the bitmap, its frame in a file, and the Z85 text of descriptors.
// Row numbers have 32 bits.
package vector

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	magic       = 1681511377
	fileVersion = 1
	headerBytes = 16 // magic, number of buckets, first bucket's key
)

// header begins a 64-bit portable bitmap that has one bucket, of the values below 2^32.
func header() []byte {
	b := binary.LittleEndian.AppendUint32(nil, magic)
	b = binary.LittleEndian.AppendUint64(b, 1)
	return binary.LittleEndian.AppendUint32(b, 0)
}

// Encode serialises a bitmap that is not empty.
func Encode(rows *roaring.Bitmap) ([]byte, error) {
	buffer := bytes.NewBuffer(header())
	_, err := rows.WriteTo(buffer)
	return buffer.Bytes(), err
}

// Decode reverses Encode.
func Decode(data []byte) (*roaring.Bitmap, error) {
	if !bytes.HasPrefix(data, header()) {
		return nil, errors.New("not a portable bitmap of 32-bit row numbers")
	}
	rows := roaring.New()
	if err := rows.UnmarshalBinary(data[headerBytes:]); err != nil {
		return nil, err
	}
	return rows, rows.Validate()
}

// AppendFrame adds an encoded bitmap to a vector file, which may be empty, and returns the frame's offset.
func AppendFrame(file, data []byte) (extended []byte, offset int) {
	if len(file) == 0 {
		file = append(file, fileVersion)
	}
	offset = len(file)
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	file = append(file, data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(data)), offset
}

// FrameBytes is the length of the frame around an encoded bitmap of the given size.
func FrameBytes(size int) int64 { return int64(size) + 8 }

// Unframe checks a frame and returns the encoded bitmap in it.
func Unframe(frame []byte) ([]byte, error) {
	if len(frame) < 8 {
		return nil, io.ErrUnexpectedEOF
	}
	data, checksum := frame[4:len(frame)-4], frame[len(frame)-4:]
	if size := binary.BigEndian.Uint32(frame); int64(size) != int64(len(data)) {
		return nil, fmt.Errorf("a vector of %d bytes where %d are expected", size, len(data))
	}
	if binary.BigEndian.Uint32(checksum) != crc32.ChecksumIEEE(data) {
		return nil, errors.New("a vector's checksum is wrong")
	}
	return data, nil
}
