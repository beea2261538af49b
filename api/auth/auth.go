// Package auth decides who may call a node.
package auth

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
)

// Key is a master key, in base64.
type Key string

// NewKey makes a random key of the length that Cosmos DB uses.
func NewKey() Key {
	secret := make([]byte, 64)
	rand.Read(secret)
	return Key(base64.StdEncoding.EncodeToString(secret))
}

// ParseKey checks that text is a key. Its error does not repeat the text.
func ParseKey(text string) (Key, error) {
	text = strings.TrimSpace(text)
	if secret, err := base64.StdEncoding.DecodeString(text); err != nil || len(secret) == 0 {
		return "", errors.New("a key must be base64: make one with `openssl rand -base64 48`")
	}
	return Key(text), nil
}

// Authorize checks the value of an Authorization header.
func (k Key) Authorize(authorization string) error {
	scheme, presented, _ := strings.Cut(strings.TrimSpace(authorization), " ")
	presented = strings.TrimSpace(presented)
	const whereFrom = "The node's key is the FRESHET_KEY that it was started with, or else the file `key` in its data folder"
	if !strings.EqualFold(scheme, "Bearer") || presented == "" {
		return fault.New(fault.Unauthorized,
			"the request has no key: send `Authorization: Bearer KEY`, or set FRESHET_KEY for the freshet command. "+whereFrom)
	}
	if subtle.ConstantTimeCompare([]byte(presented), []byte(k)) != 1 {
		return fault.New(fault.Unauthorized, "the key is wrong for this node. "+whereFrom)
	}
	return nil
}
