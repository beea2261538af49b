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

const databaseRIDBytes = 4

// IsDatabaseRID reports whether a text has the form of a database's _rid. The SDKs then take the whole path for rids.
func IsDatabaseRID(text string) bool {
	return len(text) == base64.StdEncoding.EncodedLen(databaseRIDBytes) && text[len(text)-1] == '=' && len(DecodeRID(text)) == databaseRIDBytes
}

// SelfLink returns the _self of the database or container with that _rid. A container's starts with its database's.
func SelfLink(rid string) string {
	if decoded := DecodeRID(rid); len(decoded) > databaseRIDBytes {
		return "dbs/" + EncodeRID(decoded[:databaseRIDBytes]) + "/colls/" + rid + "/"
	}
	return "dbs/" + rid + "/"
}
