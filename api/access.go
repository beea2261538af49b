package api

import (
	"context"
	"errors"
	"time"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/resourceid"
)

type secretKey struct{}

// Authenticate checks the value of an Authorization header, and returns a context that carries its key.
// Each method of the service checks that key again, so revoking it also ends the streams that were opened with it.
func (s *Service) Authenticate(ctx context.Context, authorization string) (context.Context, error) {
	secret, err := auth.Bearer(authorization)
	if err != nil {
		return nil, err
	}
	return s.authenticate(ctx, func(ring *auth.Keyring) (auth.Key, error) { return ring.Match(secret) })
}

// AuthenticateSigned is Authenticate for a request that a Cosmos DB SDK has signed with a key.
func (s *Service) AuthenticateSigned(ctx context.Context, request auth.SignedRequest) (context.Context, error) {
	return s.authenticate(ctx, func(ring *auth.Keyring) (auth.Key, error) { return ring.Verify(request, time.Now()) })
}

// AuthenticateByProof is Authenticate for a client that shows that it holds a secret without sending it.
func (s *Service) AuthenticateByProof(ctx context.Context, proves func(auth.Secret) bool) (context.Context, error) {
	return s.authenticate(ctx, func(ring *auth.Keyring) (auth.Key, error) { return ring.Find(proves) })
}

// Caller returns the key that ctx was authenticated with, without its secret, if it is still valid.
func (s *Service) Caller(ctx context.Context) (auth.Key, error) {
	key, err := s.caller(ctx)
	key.Secret = ""
	return key, err
}

func (s *Service) authenticate(ctx context.Context, identify func(*auth.Keyring) (auth.Key, error)) (context.Context, error) {
	key, err := s.findKey(identify)
	if errors.Is(err, fault.Unauthorized) {
		// The key may have been made a moment ago, through another node.
		if err = s.raft.Barrier(ctx); err == nil {
			key, err = s.findKey(identify)
		}
	}
	return context.WithValue(ctx, secretKey{}, key.Secret), err
}

func (s *Service) findKey(identify func(*auth.Keyring) (auth.Key, error)) (auth.Key, error) {
	ring, err := s.keyring()
	if err != nil {
		return auth.Key{}, err
	}
	return identify(ring)
}

// caller returns the key that ctx was authenticated with, if it is still valid.
func (s *Service) caller(ctx context.Context) (auth.Key, error) {
	return s.findKey(func(ring *auth.Keyring) (auth.Key, error) { return ring.Match(secretOf(ctx)) })
}

func secretOf(ctx context.Context) auth.Secret {
	secret, _ := ctx.Value(secretKey{}).(auth.Secret)
	return secret
}

// allowRead checks that the caller may read a database, given by its id or _rid. It comes before any look-up,
// whose error would name other databases.
func (s *Service) allowRead(ctx context.Context, database string) error {
	_, err := s.callerIn(ctx, database)
	return err
}

func (s *Service) allowWrite(ctx context.Context, database string) error {
	key, err := s.callerIn(ctx, database)
	if err == nil && key.ReadOnly {
		return fault.New(fault.Forbidden, "the key %s is read-only", key.Name)
	}
	return err
}

func (s *Service) allowAdmin(ctx context.Context) error {
	key, err := s.caller(ctx)
	if err == nil && !key.IsMaster() {
		return fault.New(fault.Forbidden, "this needs a master key, and %s is a named key", key.Name)
	}
	return err
}

// withoutSuggestions keeps the error for a missing database from naming others to a key that may not see them.
func (s *Service) withoutSuggestions(ctx context.Context, database string, err error) error {
	if err == nil {
		return nil
	}
	if key, _ := s.caller(ctx); key.Database != "" {
		if _, missing := s.store.View().Database(key.Database); missing != nil {
			return fault.New(fault.NotFound, "there is no database %q", database).WithSubstatus(fault.From(err).Substatus)
		}
	}
	return err
}

func (s *Service) callerIn(ctx context.Context, database string) (auth.Key, error) {
	key, err := s.caller(ctx)
	if err != nil || key.Database == "" {
		return key, err
	}
	if !resourceid.IsDatabase(database) {
		if key.Sees(database) {
			return key, nil
		}
	} else if own, err := s.store.View().Database(key.Database); err == nil && own.RID() == database {
		return key, nil
	}
	return key, errOtherDatabase(key)
}

func errOtherDatabase(key auth.Key) error {
	return fault.New(fault.Forbidden, "the key %s is limited to the database %q", key.Name, key.Database)
}
