package document

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/fault"
)

// The limits of a document.
const (
	MaxBytes   = 2 << 20 // as stored
	MaxDepth   = 128     // objects and arrays, the document itself included
	MaxIDBytes = 1023
)

// UniqueKeyViolation starts the message of a conflict over a unique key. Programs written for Cosmos DB look for it.
const UniqueKeyViolation = "Unique index constraint violation"

// TTL is a lifetime in seconds, or one of the constants.
type TTL int32

// The lifetimes that are not a number of seconds.
const (
	Unset   TTL = 0
	Forever TTL = -1
)

// ParseTTL reads a JSON value that must be -1 or a whole number of seconds from 1 to 2147483647.
func ParseTTL(value []byte) (TTL, bool) {
	if len(value) == 0 || value[0] != '-' && value[0]-'0' > 9 {
		return Unset, false
	}
	canonical, ok := appendNumber(nil, value)
	seconds, err := strconv.ParseInt(string(canonical), 10, 32)
	if !ok || err != nil || seconds == 0 || seconds < -1 {
		return Unset, false
	}
	return TTL(seconds), true
}

// Parsed is a document ready to be stored.
type Parsed struct {
	JSON []byte
	ID   string
	Key  Key
	TTL  TTL
	// BadTTL says that the ttl property holds no lifetime, which matters only in a container that expires items.
	BadTTL bool
}

// IsSystemProperty reports whether the server owns the top-level property of this name.
func IsSystemProperty(name string) bool {
	switch name {
	case "_rid", "_self", "_etag", "_attachments", "_ts":
		return true
	}
	return false
}

// Parse reads a document in one pass. The result's JSON is written to buffer, which may be nil, if it fits there.
func Parse(buffer, body []byte, spec KeySpec) (Parsed, error) {
	s := scanner{out: buffer[:0], paths: spec.paths}
	if !s.document(body) {
		return Parsed{}, s.err
	}
	if len(s.out) > MaxBytes {
		return Parsed{}, fault.New(fault.TooLarge, "the document is %d bytes, and the limit is 2 MB (%d bytes); split it into smaller documents", len(s.out), MaxBytes)
	}
	id, err := parseID(s.id)
	if err != nil {
		return Parsed{}, err
	}
	key, err := spec.makeKey(s.key[:len(spec.paths)])
	if err != nil {
		return Parsed{}, err
	}
	ttl, ok := ParseTTL(s.ttl)
	return Parsed{JSON: s.out, ID: id, Key: key, TTL: ttl, BadTTL: s.ttl != nil && !ok}, nil
}

// Minify validates a JSON object and returns it as a document would be stored, but asks for no id.
func Minify(body []byte) ([]byte, error) {
	var s scanner
	if !s.document(body) {
		return nil, s.err
	}
	return s.out, nil
}

func (s *scanner) document(body []byte) bool {
	s.in = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if s.next() != '{' {
		return s.expected(`an object, such as {"id": "a"}`)
	}
	return s.object(0, 1<<len(s.paths)-1) && s.end()
}

func parseID(value []byte) (string, error) {
	if value == nil {
		return "", fault.New(fault.Invalid, `the document has no "id"; add one, as in {"id": "a"}`)
	}
	if value[0] != '"' {
		return "", fault.New(fault.Invalid, `the document's "id" is %.40s, and must be a string`, value)
	}
	text, exact := unquote(value)
	if !exact {
		return "", fault.New(fault.Invalid, `the document's "id" holds half of a surrogate pair, which is not a character`)
	}
	id := string(text)
	return id, CheckID(id)
}

// CheckID says why id cannot be a document's id, if it cannot.
func CheckID(id string) error {
	switch {
	case id == "":
		return fault.New(fault.Invalid, "a document's id cannot be empty")
	case len(id) > MaxIDBytes:
		return fault.New(fault.Invalid, "the id is %d bytes long, and the limit is %d", len(id), MaxIDBytes)
	case strings.ContainsAny(id, `/\`):
		return fault.New(fault.Invalid, `the id %q holds / or \, which an id cannot; replace or encode it`, id)
	case !utf8.ValidString(id):
		return fault.New(fault.Invalid, "the id %q is not UTF-8", id)
	}
	return nil
}

// unquote decodes a valid string token. The text is not exact if half of a surrogate pair had to be replaced.
func unquote(token []byte) (text []byte, exact bool) {
	if bytes.IndexByte(token, '\\') < 0 {
		return token[1 : len(token)-1], true
	}
	var decoded string
	_ = json.Unmarshal(token, &decoded) // the scanner has validated it
	const replacement = "\uFFFD"
	withoutBackslashes := strings.ToLower(strings.ReplaceAll(string(token), `\\`, " "))
	written := strings.Count(withoutBackslashes, replacement) + strings.Count(withoutBackslashes, `\ufffd`)
	return []byte(decoded), strings.Count(decoded, replacement) == written
}
