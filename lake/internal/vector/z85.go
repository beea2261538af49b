package vector

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
)

const z85Alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

var errZ85 = errors.New("malformed Z85 text")

// EncodeZ85 returns data, padded with zeros to a multiple of four bytes, as Z85 text.
func EncodeZ85(data []byte) string {
	text := make([]byte, (len(data)+3)/4*5)
	for group := 0; group*4 < len(data); group++ {
		var word [4]byte
		copy(word[:], data[group*4:])
		value := binary.BigEndian.Uint32(word[:])
		for digit := 4; digit >= 0; digit-- {
			text[group*5+digit] = z85Alphabet[value%85]
			value /= 85
		}
	}
	return string(text)
}

// DecodeZ85 returns the first size bytes that text holds.
func DecodeZ85(text string, size int) ([]byte, error) {
	if size < 0 || size > len(text) || len(text) != (size+3)/4*5 {
		return nil, errZ85
	}
	data := make([]byte, 0, size+3)
	for ; text != ""; text = text[5:] {
		var value uint64
		for _, c := range []byte(text[:5]) {
			digit := strings.IndexByte(z85Alphabet, c)
			if digit < 0 {
				return nil, errZ85
			}
			value = value*85 + uint64(digit)
		}
		if value > math.MaxUint32 {
			return nil, errZ85
		}
		data = binary.BigEndian.AppendUint32(data, uint32(value))
	}
	return data[:size], nil
}
