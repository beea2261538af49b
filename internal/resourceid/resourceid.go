// Package resourceid reads and spells the _rid of Cosmos DB's protocol: base64, with - in place of /.
package resourceid

import "encoding/base64"

var encoding = base64.NewEncoding("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-")

// Encode spells a _rid.
func Encode(rid []byte) string { return encoding.EncodeToString(rid) }

// Append is Encode into a buffer.
func Append(dst, rid []byte) []byte { return encoding.AppendEncode(dst, rid) }

// Decode returns the bytes of a _rid, or nil if the text is none.
func Decode(text string) []byte {
	rid, err := encoding.DecodeString(text)
	if err != nil {
		return nil
	}
	return rid
}

const databaseBytes = 4

// IsDatabase reports whether a text has the form of a database's _rid. The SDKs then take the whole path for rids.
func IsDatabase(text string) bool {
	return len(text) == encoding.EncodedLen(databaseBytes) && text[len(text)-1] == '=' && len(Decode(text)) == databaseBytes
}

// SelfLink returns the _self of the database or container with that _rid. A container's starts with its database's.
func SelfLink(rid string) string {
	if decoded := Decode(rid); len(decoded) > databaseBytes {
		return "dbs/" + Encode(decoded[:databaseBytes]) + "/colls/" + rid + "/"
	}
	return "dbs/" + rid + "/"
}
