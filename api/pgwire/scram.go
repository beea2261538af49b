package pgwire

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"sync"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/catalog"
)

const (
	mechanism    = "SCRAM-SHA-256"
	maxVerifiers = 2048 // more than a cluster has keys
)

// verifiers remembers what SCRAM derives from each key, which is slow by design. A client does not say which key it
// holds, so all keys share one salt, and its proof is tried against each.
type verifiers struct {
	factors scram.KeyFactors

	mu       sync.Mutex
	bySecret map[[sha256.Size]byte]scram.StoredCredentials
}

func newVerifiers() *verifiers {
	return &verifiers{factors: scram.KeyFactors{Salt: rand.Text(), Iters: 4096}, bySecret: map[[sha256.Size]byte]scram.StoredCredentials{}}
}

func (v *verifiers) of(secret auth.Secret) (scram.StoredCredentials, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	digest := sha256.Sum256([]byte(secret))
	if known, ok := v.bySecret[digest]; ok {
		return known, nil
	}
	client, err := scram.SHA256.NewClientUnprepped("", string(secret), "")
	if err != nil {
		return scram.StoredCredentials{}, err
	}
	if len(v.bySecret) >= maxVerifiers {
		clear(v.bySecret)
	}
	v.bySecret[digest], err = client.GetStoredCredentialsWithError(v.factors)
	return v.bySecret[digest], err
}

// exchange plays the server's side over the client's messages so far, and returns its answer to the last.
func exchange(credentials scram.StoredCredentials, nonce string, messages ...string) (answer string, err error) {
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return credentials, nil })
	if err != nil {
		return "", err
	}
	conversation := server.WithNonceGenerator(func() string { return nonce }).NewConversation()
	for _, message := range messages {
		if answer, err = conversation.Step(message); err != nil {
			return "", err
		}
	}
	return answer, nil
}

// authenticate returns a context that carries the client's key.
func (c *connection) authenticate(ctx context.Context) (context.Context, error) {
	verifiers, nonce := c.server.verifiers, rand.Text()
	initial, err := ask[*pgproto3.SASLInitialResponse](c, &pgproto3.AuthenticationSASL{AuthMechanisms: []string{mechanism}}, pgproto3.AuthTypeSASL)
	if err != nil {
		return nil, err
	}
	first := string(initial.Data)
	challenge, err := exchange(scram.StoredCredentials{KeyFactors: verifiers.factors}, nonce, first)
	if err != nil || initial.AuthMechanism != mechanism {
		return nil, newError(protocolViolation, "the client's first message is not one of %s", mechanism)
	}
	final, err := ask[*pgproto3.SASLResponse](c, &pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, pgproto3.AuthTypeSASLContinue)
	if err != nil {
		return nil, err
	}
	var signature string
	ctx, err = c.server.service.AuthenticateByProof(ctx, func(secret auth.Secret) bool {
		credentials, err := verifiers.of(secret)
		if err != nil {
			return false
		}
		answer, err := exchange(credentials, nonce, first, string(final.Data))
		if err == nil {
			signature = answer
		}
		return err == nil
	})
	if errors.Is(err, fault.Unauthorized) {
		return nil, newError(invalidPassword, "password authentication failed for user %q: the password is one of the node's keys", catalog.User)
	}
	if err != nil {
		return nil, describeError(err)
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	return ctx, nil
}

func ask[Answer pgproto3.FrontendMessage](c *connection, question pgproto3.BackendMessage, step uint32) (answer Answer, err error) {
	c.send(question)
	if err := errors.Join(c.backend.SetAuthType(step), c.flush()); err != nil {
		return answer, err
	}
	message, err := c.receive()
	if err != nil {
		return answer, err
	}
	answer, ok := message.(Answer)
	if !ok {
		return answer, newError(protocolViolation, "the client must authenticate with %s", mechanism)
	}
	return answer, nil
}
