package importer

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/freshetdb/freshet/api/importer/records"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
)

// shaper makes documents of records: it settles the id, and saves what the server would overwrite.
type shaper struct {
	idPath []string // nil for the record's own id
	newIDs bool

	key      document.KeySpec
	keyNames []string // the top-level properties that hold the partition key, besides id

	id, document, keyed, scratch []byte
	nested                       records.Parser
}

func (s *shaper) setKey(paths []string, key document.KeySpec) {
	s.key = key
	for _, text := range paths {
		if path, err := docpath.Parse(text); err == nil && path[0].Name != "id" {
			s.keyNames = append(s.keyNames, path[0].Name)
		}
	}
}

// shape returns the document, valid until the next call, and a hash of its identity, or 0 for a generated id.
func (s *shaper) shape(object records.Object, seed uint64, number int64) (shaped []byte, identity uint64, err error) {
	var own []byte
	reserved := false
	for i := range object.Len() {
		if name := object.Name(i); string(name) == "id" {
			own = object.Value(i)
		} else if isReserved(name) {
			reserved = true
		}
	}
	source := own
	if s.idPath != nil {
		if source = object.Get(s.idPath...); source == nil || source[0] == 'n' {
			return nil, 0, fault.New(fault.Invalid, "the record has no value for --id at /%s; name another field, or use --new-ids", strings.Join(s.idPath, "/"))
		}
	}
	generated := s.newIDs || source == nil || source[0] == 'n'
	if generated {
		source = s.hashID(object.JSON, seed+uint64(number))
	} else {
		source = s.idOf(source)
		if err := document.CheckID(string(records.Text(source))); err != nil {
			return nil, 0, fault.New(fault.Invalid, "%v\nUse --new-ids, which keeps the value in a property, or --id FIELD to take the id from another field", err)
		}
	}
	if shaped = object.JSON; reserved || !bytes.Equal(source, own) {
		shaped = s.rewrite(object, source, own)
	}
	if !generated {
		identity = s.identity(object, source)
	}
	return shaped, identity, nil
}

func (s *shaper) hashID(content []byte, seed uint64) []byte {
	sum := xxh3.Hash128Seed(content, seed).Bytes()
	s.id = append(hex.AppendEncode(append(s.id[:0], '"'), sum[:]), '"')
	return s.id
}

// idOf returns the JSON string that stands for a value as an id.
func (s *shaper) idOf(value []byte) []byte {
	switch value[0] {
	case '"':
		return value
	case '{':
		// MongoDB wraps its ids: {"$oid": "..."}.
		if wrapper := s.nested.Record(0, value).Object; wrapper.Len() == 1 && bytes.HasPrefix(wrapper.Name(0), []byte("$")) {
			return s.idOf(wrapper.Value(0))
		}
		return s.hashID(value, 0)
	case '[':
		return s.hashID(value, 0)
	}
	s.id = records.AppendString(s.id[:0], value)
	return s.id
}

func (s *shaper) identity(object records.Object, id []byte) uint64 {
	hash := xxh3.Hash(records.Text(id))
	if len(s.keyNames) > 0 {
		// The store's own reading of keys, on a document that is cut down to them.
		s.keyed = append(append(s.keyed[:0], `{"id":`...), id...)
		for i := range object.Len() {
			if slices.Contains(s.keyNames, string(object.Name(i))) {
				s.keyed = append(append(s.keyed, ','), object.Property(i)...)
			}
		}
		parsed, _ := document.Parse(s.scratch[:0], append(s.keyed, '}'), s.key) // the server reports a bad key
		s.scratch, hash = parsed.JSON, xxh3.HashStringSeed(string(parsed.Key), hash)
	}
	return hash | 1
}

func isReserved(name []byte) bool {
	return len(name) > 0 && name[0] == '_' && document.IsSystemProperty(string(name))
}

// rewrite puts a new id first. Values that it displaces, or that the server would, move to original_NAME.
func (s *shaper) rewrite(object records.Object, id, own []byte) []byte {
	from, keepsID := originOf(object), bytes.Equal(id, own)
	out := s.document[:0]
	if !keepsID {
		out = append(append(out, `,"id":`...), id...)
	}
	for i := range object.Len() {
		name, value := object.Name(i), object.Value(i)
		switch isID := string(name) == "id"; {
		case from != fromUser && string(name) == "_lsn": // of an export from the change feed
		case isID && keepsID, !isID && !isReserved(name):
			out = append(append(out, ','), object.Property(i)...)
		case !isID && from.wrote(name, value) && (from == fromFreshet || string(name) != "_ts"):
		default:
			out = append(append(out, `,"original_`...), bytes.TrimPrefix(name, []byte("_"))...)
			out = append(append(appendFreeSuffix(out, object), `":`...), value...)
		}
	}
	out[0] = '{' // in place of the first comma
	s.document = append(out, '}')
	return s.document
}

// appendFreeSuffix numbers the name with which out ends, if the object has it in any letter case.
func appendFreeSuffix(out []byte, object records.Object) []byte {
	start, end := bytes.LastIndexByte(out, '"')+1, len(out)
	for n, i := 2, 0; i < object.Len(); i++ {
		if name := object.Name(i); len(name) == len(out)-start && bytes.EqualFold(name, out[start:]) {
			out, n, i = fmt.Appendf(out[:end], "_%d", n), n+1, -1
		}
	}
	return out
}

// origin is the kind of database that gave a record its system properties.
type origin uint8

const (
	fromUser origin = iota
	fromCosmos
	fromFreshet
)

// freshetETag has three parts, where that of Cosmos DB is a GUID.
var freshetETag = regexp.MustCompile(`^"\\"[0-9a-f]+-[0-9a-f]+-[0-9a-f]+\\""$`)

// originOf demands two marks of a server, since any one of these names could be the user's own.
func originOf(object records.Object) origin {
	marks := 0
	for i := range object.Len() {
		if name := object.Name(i); isReserved(name) && string(name) != "_ts" && fromCosmos.wrote(name, object.Value(i)) {
			marks++
		}
	}
	switch {
	case marks < 2:
		return fromUser
	case freshetETag.Match(object.Get("_etag")):
		return fromFreshet
	}
	return fromCosmos
}

// wrote reports whether a reserved property has the form that a server gives it.
func (o origin) wrote(name, value []byte) bool {
	if o == fromUser {
		return false
	}
	switch string(name) {
	case "_self":
		return value[0] == '"' && bytes.HasPrefix(records.Text(value), []byte("dbs/"))
	case "_attachments":
		return value[0] == '"' && string(records.Text(value)) == "attachments/"
	case "_rid", "_etag":
		return value[0] == '"'
	}
	return records.IsNumber(value)
}
