package wire

import (
	"encoding/base64"
	"strings"
)

// EncodeRID spells a _rid: base64, with - in place of /.
func EncodeRID(rid []byte) string {
	return strings.ReplaceAll(base64.StdEncoding.EncodeToString(rid), "/", "-")
}

// DecodeRID returns the bytes of a _rid, or nil if the text is none.
func DecodeRID(text string) []byte {
	rid, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(text, "-", "/"))
	if err != nil {
		return nil
	}
	return rid
}

// SelfLink returns the _self of the database or container with that _rid. A container's starts with its database's.
func SelfLink(rid string) string {
	const databaseBytes = 4
	if decoded := DecodeRID(rid); len(decoded) > databaseBytes {
		return "dbs/" + EncodeRID(decoded[:databaseBytes]) + "/colls/" + rid + "/"
	}
	return "dbs/" + rid + "/"
}
