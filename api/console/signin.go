package console

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/steady"
)

// LinkLifetime is how long a sign-in link can be used.
const LinkLifetime = 10 * time.Minute

// LinkPath takes a POST, and answers with a Link for the caller's key.
const LinkPath = Path + "/api/link"

// Link holds what SignInLink returns.
type Link struct {
	Path string `json:"path"`
}

// SignInLink returns a path on this node that signs one browser in with key. Its code is random, and is in the fragment,
// which browsers send neither to servers nor to proxies.
func (s *Server) SignInLink(key auth.Secret) string {
	return Path + "/#code=" + s.links.issue(key, time.Now())
}

func (s *Server) makeLink(w http.ResponseWriter, r *http.Request) error {
	key, err := auth.Bearer(r.Header.Get("Authorization"))
	if err == nil {
		send(w, Link{s.SignInLink(key)})
	}
	return err
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) error {
	var request struct{ Code string }
	if err := json.NewDecoder(io.LimitReader(steady.Body(w, r, maxStall), 1<<10)).Decode(&request); err != nil {
		return fault.New(fault.Invalid, `the body must look like {"code":"..."}`)
	}
	key, ok := s.links.redeem(request.Code, time.Now())
	if !ok {
		return fault.New(fault.Unauthorized, "this sign-in link has been used, or has expired: `freshet console` prints a new one")
	}
	send(w, map[string]auth.Secret{"key": key})
	return nil
}

// links are the unused sign-in links. They are found by digest, so that the time of a look-up tells nothing of a code.
type links struct {
	mutex    sync.Mutex
	byDigest map[[sha256.Size]byte]link
}

type link struct {
	key     auth.Secret
	expires time.Time
}

func (l *links) issue(key auth.Secret, now time.Time) (code string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.byDigest == nil {
		l.byDigest = map[[sha256.Size]byte]link{}
	}
	// A key has one link at a time, which bounds their number.
	maps.DeleteFunc(l.byDigest, func(_ [sha256.Size]byte, old link) bool { return old.key == key || now.After(old.expires) })
	code = rand.Text()
	l.byDigest[sha256.Sum256([]byte(code))] = link{key, now.Add(LinkLifetime)}
	return code
}

func (l *links) redeem(code string, now time.Time) (auth.Secret, bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	digest := sha256.Sum256([]byte(code))
	found := l.byDigest[digest]
	delete(l.byDigest, digest)
	if !now.Before(found.expires) {
		return "", false
	}
	return found.key, true
}
