// Package auth decides who may call a cluster, and to do what.
//
// A Keyring is the set of valid keys: two master keys, so that one can be rotated while the other is in use, and any
// number of named keys with fewer rights. It is a plain value; the service replicates it. No error made here holds a secret.
package auth

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"log/slog"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
)

// Secret is the text of a key, in base64.
type Secret string

// NewSecret makes a random secret of the length that Cosmos DB uses.
func NewSecret() Secret {
	random := make([]byte, 64)
	rand.Read(random)
	return Secret(base64.StdEncoding.EncodeToString(random))
}

// ParseSecret checks that text can be a key.
func ParseSecret(text string) (Secret, error) {
	text = strings.TrimSpace(text)
	if decoded, err := base64.StdEncoding.DecodeString(text); err != nil || len(decoded) == 0 {
		return "", errors.New("a key must be base64: make one with `openssl rand -base64 48`")
	}
	return Secret(text), nil
}

// LogValue keeps a secret out of the log.
func (Secret) LogValue() slog.Value { return slog.StringValue("(secret)") }

const whereKeysAre = "The node's key is the FRESHET_KEY that it was started with, or else the file `key` in its data folder"

// Bearer returns the secret in the value of an Authorization header.
func Bearer(authorization string) (Secret, error) {
	scheme, presented, _ := strings.Cut(strings.TrimSpace(authorization), " ")
	if presented = strings.TrimSpace(presented); !strings.EqualFold(scheme, "Bearer") || presented == "" {
		return "", fault.New(fault.Unauthorized,
			"the request has no key: send `Authorization: Bearer KEY`, or set FRESHET_KEY for the freshet command. "+whereKeysAre)
	}
	return Secret(presented), nil
}
