package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/internal/fault"
)

const keysRecord = "keys"

// retiredRecord names the record that marks a secret as rotated away or revoked. It refuses the writes that a
// lagging node still accepts with that secret, and keeps a stale FRESHET_KEY from bringing it back.
func retiredRecord(secret auth.Secret) string {
	digest := sha256.Sum256([]byte(secret))
	return "retired/" + hex.EncodeToString(digest[:8])
}

// keyring returns the keys as this node knows them. The caller must not change them.
func (s *Service) keyring() (*auth.Keyring, error) {
	return s.keys.read(s.store.View(), keysRecord)
}

// PrimaryKey returns the secret of the primary master key, or "" if the node has not learnt it yet.
// It is for the node's own use, and checks no caller.
func (s *Service) PrimaryKey() auth.Secret {
	if ring, err := s.keyring(); err == nil {
		if key, err := ring.Named(auth.Primary); err == nil {
			return key.Secret
		}
	}
	return ""
}

// adoptKey makes the key that a node on its own was started with the primary one, which is also the way back in
// after a lost key. In a cluster, one node's setting must not lock out the others' clients.
func (s *Service) adoptKey(ctx context.Context, given auth.Secret) error {
	return updateRecord(ctx, s, keysRecord, func(ring *auth.Keyring) error {
		primary, missing := ring.Named(auth.Primary)
		if _, unknown := ring.Match(given); missing != nil {
			*ring = auth.NewKeyring(cmp.Or(given, auth.NewSecret()))
		} else if given != "" && unknown != nil && s.store.View().Record(retiredRecord(given)).Value == nil {
			primary.Secret = given
		}
		return nil
	})
}

// Keys lists the keys, without their secrets.
func (s *Service) Keys(ctx context.Context) ([]auth.Key, error) {
	ring, err := s.currentKeyring(ctx)
	if err != nil {
		return nil, err
	}
	keys := slices.Clone(ring.Keys)
	for i := range keys {
		keys[i].Secret = ""
	}
	return keys, nil
}

// Key returns one key with its secret.
func (s *Service) Key(ctx context.Context, name string) (auth.Key, error) {
	ring, err := s.currentKeyring(ctx)
	if err != nil {
		return auth.Key{}, err
	}
	key, err := ring.Named(name)
	if err != nil {
		return auth.Key{}, err
	}
	return *key, nil
}

func (s *Service) currentKeyring(ctx context.Context) (*auth.Keyring, error) {
	if err := s.raft.Barrier(ctx); err != nil {
		return nil, err
	}
	if err := s.allowAdmin(ctx); err != nil {
		return nil, err
	}
	return s.keyring()
}

// CreateKey makes a named key with the rights of wanted, and a new secret.
func (s *Service) CreateKey(ctx context.Context, wanted auth.Key) (created auth.Key, err error) {
	if wanted.Secret != "" {
		return auth.Key{}, fault.New(fault.Invalid, "the server chooses a key's secret: leave it out")
	}
	err = updateRecord(ctx, s, keysRecord, func(ring *auth.Keyring) (err error) {
		if err = s.allowAdmin(ctx); err == nil {
			created, err = ring.Add(wanted)
		}
		return err
	})
	return created, err
}

// RotateKey gives a key a new secret. The old one stops working.
func (s *Service) RotateKey(ctx context.Context, name string) (auth.Key, error) {
	return s.retireSecret(ctx, name, (*auth.Keyring).Rotate)
}

// RevokeKey removes a named key.
func (s *Service) RevokeKey(ctx context.Context, name string) error {
	_, err := s.retireSecret(ctx, name, (*auth.Keyring).Revoke)
	return err
}

func (s *Service) retireSecret(ctx context.Context, name string, change func(*auth.Keyring, string) (auth.Key, error)) (changed auth.Key, err error) {
	var retired auth.Secret
	err = updateRecord(ctx, s, keysRecord, func(ring *auth.Keyring) error {
		if err := s.allowAdmin(ctx); err != nil {
			return err
		}
		key, err := ring.Named(name)
		if err == nil {
			retired = key.Secret
			changed, err = change(ring, name)
		}
		return err
	})
	if err != nil {
		return auth.Key{}, err
	}
	return changed, updateRecord(ctx, s, retiredRecord(retired), func(*struct{}) error { return nil })
}
