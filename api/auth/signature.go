package auth

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

// maxClockSkew bounds how long a signature that was overheard can be used.
const maxClockSkew = 15 * time.Minute

// Resource is what a signature names as the target of its request.
type Resource struct{ Type, Link string }

// SignedRequest is a request with a Cosmos DB master-key signature.
type SignedRequest struct {
	Authorization string // the header
	Method        string
	Resources     []Resource // any one may have been signed, since SDKs differ
	MSDate, Date  string     // the headers x-ms-date and Date
}

// IsSigned reports whether an Authorization header is in Cosmos DB's form.
func IsSigned(authorization string) bool {
	return len(authorization) > 4 && strings.EqualFold(authorization[:4], "type")
}

// Verify returns the key that signed a request.
func (r *Keyring) Verify(request SignedRequest, now time.Time) (Key, error) {
	signature, err := parseSignature(request.Authorization)
	if err != nil {
		return Key{}, err
	}
	date := cmp.Or(request.MSDate, request.Date)
	signedAt, err := http.ParseTime(date)
	if err != nil {
		return Key{}, fault.New(fault.Unauthorized, "a signed request needs x-ms-date, such as %s", now.UTC().Format(http.TimeFormat))
	}
	key, err := r.Find(request.signedBy(signature))
	switch {
	case err != nil:
		return Key{}, fault.New(fault.Unauthorized, "the signature was not made with one of this node's keys over the text %.1500q: "+
			"the key is wrong, or has been revoked. %s", request.text(request.Resources[0]), whereKeysAre)
	case now.Sub(signedAt).Abs() > maxClockSkew:
		return Key{}, fault.New(fault.Forbidden, "the request is dated %s, which is over 15 minutes from the node's time, %s: check both clocks",
			date, now.UTC().Format(http.TimeFormat))
	}
	return key, nil
}

// signedBy returns the test of whether a secret made the request's signature.
func (r SignedRequest) signedBy(signature []byte) func(Secret) bool {
	return func(secret Secret) bool {
		key, err := base64.StdEncoding.DecodeString(string(secret))
		return err == nil && slices.ContainsFunc(r.Resources, func(resource Resource) bool {
			mac := hmac.New(sha256.New, key)
			mac.Write([]byte(r.text(resource)))
			return hmac.Equal(mac.Sum(nil), signature)
		})
	}
}

func (r SignedRequest) text(resource Resource) string {
	return strings.ToLower(r.Method) + "\n" + strings.ToLower(resource.Type) + "\n" + resource.Link + "\n" +
		strings.ToLower(r.MSDate) + "\n" + strings.ToLower(r.Date) + "\n"
}

// parseSignature reads type=master&ver=1.0&sig=BASE64, which is percent-encoded as a whole.
func parseSignature(authorization string) ([]byte, error) {
	var kind, version, encoded string
	token, _ := url.PathUnescape(authorization) // what cannot be decoded has no fields
	for field := range strings.SplitSeq(token, "&") {
		switch name, value, _ := strings.Cut(field, "="); strings.ToLower(name) {
		case "type":
			kind = strings.ToLower(value)
		case "ver":
			version = value
		case "sig":
			encoded = value
		}
	}
	switch kind {
	case "resource":
		return nil, fault.New(fault.Unauthorized,
			"Freshet does not support resource tokens: give the client a key, such as one from `freshet keys create NAME --database DB`")
	case "aad":
		return nil, fault.New(fault.Unauthorized, "Freshet does not support Microsoft Entra ID (AAD) tokens: give the client a key. "+whereKeysAre)
	}
	signature, err := base64.StdEncoding.DecodeString(encoded)
	if kind != "master" || version != "1.0" || err != nil || len(signature) != sha256.Size {
		return nil, fault.New(fault.Unauthorized, "the Authorization header must be `Bearer KEY`, or type=master&ver=1.0&sig=SIGNATURE, percent-encoded")
	}
	return signature, nil
}
