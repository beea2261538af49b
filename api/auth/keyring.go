package auth

import (
	"crypto/subtle"
	"regexp"
	"slices"

	"github.com/freshetdb/freshet/internal/fault"
)

// The names of the master keys.
const (
	Primary   = "primary"
	Secondary = "secondary"
)

const maxKeys = 1000

var keyName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// Key is a secret and what it allows.
type Key struct {
	Name     string `json:"name"`
	Secret   Secret `json:"secret,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"`
	Database string `json:"database,omitempty"` // empty for all
}

// IsMaster reports whether the key may also manage keys, members and backups.
func (k Key) IsMaster() bool { return k.Name == Primary || k.Name == Secondary }

// Sees reports whether the key reaches a database at all.
func (k Key) Sees(database string) bool { return k.Database == "" || k.Database == database }

// Keyring is the keys of a cluster. The zero value has none.
type Keyring struct {
	Keys []Key `json:"keys"`
}

// NewKeyring returns the keyring of a new cluster.
func NewKeyring(primary Secret) Keyring {
	return Keyring{Keys: []Key{{Name: Primary, Secret: primary}, {Name: Secondary, Secret: NewSecret()}}}
}

// Match returns the key with that secret.
func (r *Keyring) Match(secret Secret) (Key, error) {
	return r.Find(func(own Secret) bool { return subtle.ConstantTimeCompare([]byte(own), []byte(secret)) == 1 })
}

// Find returns the first key whose secret passes a test.
func (r *Keyring) Find(passes func(Secret) bool) (Key, error) {
	for _, key := range r.Keys {
		if passes(key.Secret) {
			return key, nil
		}
	}
	return Key{}, fault.New(fault.Unauthorized, "the key is wrong for this node, or has been revoked. "+whereKeysAre)
}

// Named returns the key of that name, for the caller to read or change.
func (r *Keyring) Named(name string) (*Key, error) {
	if i := slices.IndexFunc(r.Keys, func(key Key) bool { return key.Name == name }); i >= 0 {
		return &r.Keys[i], nil
	}
	return nil, fault.New(fault.NotFound, "there is no key of that name: `freshet keys` lists them")
}

// Add gives a new named key a secret, and puts it on the ring.
func (r *Keyring) Add(key Key) (Key, error) {
	if !keyName.MatchString(key.Name) {
		return Key{}, fault.New(fault.Invalid, "a key's name has 1 to 64 letters, digits, - and _, and starts with a letter or digit")
	}
	if _, err := r.Named(key.Name); err == nil {
		return Key{}, fault.New(fault.Conflict, "there is already a key named %s: rotate or revoke it, or choose another name", key.Name)
	}
	if len(r.Keys) >= maxKeys {
		return Key{}, fault.New(fault.TooLarge, "a cluster has at most %d keys: revoke one first", maxKeys)
	}
	key.Secret = NewSecret()
	r.Keys = append(r.Keys, key)
	return key, nil
}

// Rotate gives a key a new secret.
func (r *Keyring) Rotate(name string) (Key, error) {
	key, err := r.Named(name)
	if err != nil {
		return Key{}, err
	}
	key.Secret = NewSecret()
	return *key, nil
}

// Revoke takes a named key off the ring.
func (r *Keyring) Revoke(name string) (Key, error) {
	found, err := r.Named(name)
	if err != nil {
		return Key{}, err
	}
	revoked := *found
	if revoked.IsMaster() {
		return Key{}, fault.New(fault.Invalid, "a master key cannot be revoked: `freshet keys rotate %s` makes its secret useless", name)
	}
	r.Keys = slices.DeleteFunc(r.Keys, func(key Key) bool { return key.Name == name })
	return revoked, nil
}
