package tape

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	shortEscapes  = `"\/bfnrt`
	shortMeanings = "\"\\/\b\f\n\r\t"
	unitEscapeLen = len(`\u0000`)
)

// escapeLen returns the length of the escape that text starts with, or 0 if it is none.
func escapeLen(text []byte) int {
	if _, ok := codeUnit(text); ok {
		return unitEscapeLen
	}
	if len(text) >= 2 && strings.IndexByte(shortEscapes, text[1]) >= 0 {
		return 2
	}
	return 0
}

// codeUnit reads a \u escape at the start of text.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < unitEscapeLen || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], text[2:unitEscapeLen])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
}

func keepEscape(dst, escape []byte, _ rune) []byte { return append(dst, escape...) }

func encodeSurrogate(dst, _ []byte, unit rune) []byte {
	return append(dst, 0xE0|byte(unit>>12), 0x80|byte(unit>>6)&0x3F, 0x80|byte(unit)&0x3F)
}

// unescape appends the meaning of a string's content, whose escapes are known to be well formed.
func unescape(dst, content []byte, loneSurrogate func(dst, escape []byte, unit rune) []byte) []byte {
	for {
		at := bytes.IndexByte(content, '\\')
		if at < 0 {
			return append(dst, content...)
		}
		dst, content = append(dst, content[:at]...), content[at:]
		unit, isUnit := codeUnit(content)
		length := unitEscapeLen
		switch {
		case !isUnit:
			dst, length = append(dst, shortMeanings[strings.IndexByte(shortEscapes, content[1])]), 2
		case !utf16.IsSurrogate(unit):
			dst = utf8.AppendRune(dst, unit)
		default:
			low, _ := codeUnit(content[length:])
			if pair := utf16.DecodeRune(unit, low); pair != utf8.RuneError {
				dst, length = utf8.AppendRune(dst, pair), 2*unitEscapeLen
			} else {
				dst = loneSurrogate(dst, content[:length], unit)
			}
		}
		content = content[length:]
	}
}

// HasLoneSurrogate reports whether JSON text holds the escape of half a surrogate pair.
func HasLoneSurrogate(json []byte) bool { return indexLoneSurrogate(json) >= 0 }

// SpellLoneSurrogates appends JSON text in which the escape of each lone surrogate stands for its own six characters,
// as it does in Text.
func SpellLoneSurrogates(dst, json []byte) []byte {
	for at := indexLoneSurrogate(json); at >= 0; at = indexLoneSurrogate(json) {
		dst, json = append(append(dst, json[:at]...), `\\`...), json[at+1:]
	}
	return append(dst, json...)
}

func indexLoneSurrogate(json []byte) int {
	for at := 0; at < len(json); {
		next := bytes.IndexByte(json[at:], '\\')
		if next < 0 {
			break
		}
		at += next
		unit, _ := codeUnit(json[at:])
		if !utf16.IsSurrogate(unit) {
			at += 2
			continue
		}
		if low, _ := codeUnit(json[at+unitEscapeLen:]); utf16.DecodeRune(unit, low) == utf8.RuneError {
			return at
		}
		at += 2 * unitEscapeLen
	}
	return -1
}
