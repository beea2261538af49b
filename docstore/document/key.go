package document

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	maxKeyLevels     = 3
	maxKeyValueBytes = 2048
)

// Key is a partition key, or the first levels of one, as a canonical JSON array: two keys are equal exactly if
// their texts are. {} stands for a missing property. The empty Key means that none was given.
type Key string

// KeySpec says where a container's documents hold their partition key.
type KeySpec struct {
	paths [][]string
	texts []string

	version2 bool // of the hash in EffectiveKey
}

// NewKeySpec parses one to three paths.
func NewKeySpec(paths ...string) (KeySpec, error) {
	if len(paths) == 0 || len(paths) > maxKeyLevels {
		return KeySpec{}, fault.New(fault.Invalid, "a partition key has 1 to %d paths, not %d", maxKeyLevels, len(paths))
	}
	var spec KeySpec
	for _, text := range paths {
		path, err := docpath.Parse(text)
		switch {
		case err != nil:
			return KeySpec{}, fmt.Errorf("partition key: %w", err)
		case path.HasArray():
			return KeySpec{}, fault.New(fault.Invalid, "the partition key path %s leads into an array; choose a property that has one value", text)
		case IsSystemProperty(path[0].Name):
			return KeySpec{}, fault.New(fault.Invalid, "the system property %s cannot be a partition key", path[0].Name)
		}
		names := make([]string, len(path))
		for i, segment := range path {
			names[i] = segment.Name
		}
		spec.paths, spec.texts = append(spec.paths, names), append(spec.texts, path.String())
	}
	return spec, nil
}

// Equal reports whether both find the same values.
func (spec KeySpec) Equal(other KeySpec) bool { return slices.Equal(spec.texts, other.texts) }

func (spec KeySpec) String() string { return strings.Join(spec.texts, ", ") }

// KeyOfID returns the key of the document with this id, if the id alone decides it.
func (spec KeySpec) KeyOfID(id string) (Key, bool) {
	if len(spec.texts) != 1 || spec.texts[0] != "/id" {
		return "", false
	}
	var buffer [64]byte
	return Key(append(appendString(append(buffer[:0], '['), []byte(id)), ']')), true
}

// ParseKey reads a whole key in the form of the x-ms-documentdb-partitionkey header: a JSON array with one value
// a level. The empty text gives the empty Key.
func (spec KeySpec) ParseKey(text string) (Key, error) { return spec.parse(text, len(spec.paths)) }

// ParsePrefix is like ParseKey, but also accepts the first levels alone.
func (spec KeySpec) ParsePrefix(text string) (Key, error) { return spec.parse(text, 0) }

// Prefix returns the text with which exactly those whole keys start that equal key or have it as their first levels.
func (spec KeySpec) Prefix(key Key) string {
	s := scanner{in: []byte(key)}
	if values, ok := s.elements(); ok && len(values) < len(spec.paths) {
		return string(key[:len(key)-1]) + ","
	}
	return string(key)
}

// AppendByPath appends a whole key as an object whose names are the paths without their first slash.
func (spec KeySpec) AppendByPath(dst []byte, key Key) []byte {
	s := scanner{in: []byte(key)}
	values, _ := s.elements()
	dst = append(dst, '{')
	for i, value := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(appendString(dst, []byte(spec.texts[i][1:])), ':'), value...)
	}
	return append(dst, '}')
}

func (spec KeySpec) parse(text string, minLevels int) (Key, error) {
	if text == "" {
		return "", nil
	}
	s := scanner{in: []byte(text)}
	values, ok := s.elements()
	if !ok {
		return "", fault.New(fault.Invalid, `the partition key must be a JSON array, such as ["a"] or [1]: %v`, s.err)
	}
	if len(values) < minLevels || len(values) > len(spec.paths) {
		return "", fault.New(fault.Invalid, "the partition key has %d values, but the container's has %d (%s)",
			len(values), len(spec.paths), spec).WithSubstatus(fault.SubstatusKeyMismatch)
	}
	if len(values) == 0 {
		return "", nil
	}
	return spec.makeKey(values)
}

func (s *scanner) elements() (values [][]byte, ok bool) {
	if s.next() != '[' {
		return nil, s.expected("[")
	}
	for s.pos++; s.next() != ']'; {
		if len(values) > 0 {
			if s.peek() != ',' {
				return nil, s.expected("a comma or ]")
			}
			s.pos++
			s.next()
		}
		start := s.pos
		if !s.value(1, 0) {
			return nil, false
		}
		values = append(values, s.in[start:s.pos])
	}
	s.pos++
	return values, s.end()
}

// makeKey takes valid JSON values, and nil for a missing one.
func (spec KeySpec) makeKey(values [][]byte) (Key, error) {
	var buffer [64]byte
	key := append(buffer[:0], '[')
	for i, value := range values {
		var problem string
		start := len(key)
		if key, problem = appendValue(key, value); len(key)-start > maxKeyValueBytes+len(`""`) {
			problem = fmt.Sprintf("is longer than %d bytes", maxKeyValueBytes)
		}
		if problem != "" {
			return "", fault.New(fault.Invalid, "the value of the partition key %s %s", spec.texts[i], problem)
		}
		key = append(key, ',')
	}
	key[len(key)-1] = ']'
	return Key(key), nil
}

func appendValue(dst, value []byte) (_ []byte, problem string) {
	if value == nil || value[0] == '{' && string(bytes.TrimSpace(value[1:])) == "}" {
		return append(dst, "{}"...), ""
	}
	switch value[0] {
	case '{', '[':
		return dst, "is an object or an array; it must be a string, a number, a boolean or null"
	case 't', 'f', 'n':
		return append(dst, value...), ""
	case '"':
		if text, exact := unquote(value); exact {
			return appendString(dst, text), ""
		}
		return dst, "holds half of a surrogate pair, which is not a character"
	}
	dst, ok := appendNumber(dst, value)
	if !ok {
		return dst, "is a number whose exponent is out of range"
	}
	return dst, ""
}

// appendString escapes only what JSON demands, and in one way. Keys are stored as it spells them, so it cannot change.
func appendString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// appendNumber gives each exact decimal value one spelling, so that 1 and 1.0 agree and no two integers do.
func appendNumber(dst, token []byte) ([]byte, bool) {
	const maxPadding = 20 // zeros written out before an exponent takes their place
	text, negative := strings.CutPrefix(strings.ToLower(string(token)), "-")
	text, exponentText, hasExponent := strings.Cut(text, "e")
	exponent, err := strconv.ParseInt(exponentText, 10, 32)
	if hasExponent && err != nil {
		return dst, false
	}
	whole, fraction, _ := strings.Cut(text, ".")
	padded := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(padded, "0")
	if digits == "" {
		return append(dst, '0'), true
	}
	if negative {
		dst = append(dst, '-')
	}
	// The value is digits × 10^scale.
	scale := int(exponent) - len(fraction) + len(padded) - len(digits)
	switch point := len(digits) + scale; {
	case scale > maxPadding || point < -maxPadding:
		digits += "e" + strconv.Itoa(scale)
	case scale >= 0:
		digits += strings.Repeat("0", scale)
	case point > 0:
		digits = digits[:point] + "." + digits[point:]
	default:
		digits = "0." + strings.Repeat("0", -point) + digits
	}
	return append(dst, digits...), true
}
