package auth_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/internal/fault"
)

const knownToken = "type=master&ver=1.0&sig=V89T/SPWfRrFfYpSn94JkKeujlBztxmM5Ljhs32u70A="

func verify(authorization string, change func(*auth.SignedRequest), late time.Duration) (auth.Key, error) {
	ring := auth.NewKeyring(auth.NewSecret())
	ring.Keys = append(ring.Keys, auth.Key{Name: "signer", Secret: "a2V5"})
	request := auth.SignedRequest{
		Authorization: authorization, Method: "GET", MSDate: "Thu, 01 Jan 2026 00:00:00 GMT",
		Resources: []auth.Resource{{Type: "docs", Link: "dbs/d/colls/c/docs/a b"}},
	}
	change(&request)
	return ring.Verify(request, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(late))
}

func unchanged(*auth.SignedRequest) {}

func TestASignatureNamesItsKey(t *testing.T) {
	escaped := url.QueryEscape(knownToken)
	for _, authorization := range []string{knownToken, escaped, strings.ReplaceAll(escaped, "%3D", "%3d")} {
		if key, err := verify(authorization, unchanged, 15*time.Minute); err != nil || key.Name != "signer" {
			t.Errorf("%s: %q, %v", authorization, key.Name, err)
		}
	}
}

func TestRefusedSignatures(t *testing.T) {
	for _, refused := range []struct {
		authorization string
		change        func(*auth.SignedRequest)
		late          time.Duration
		kind          fault.Kind
		cause         string
	}{
		{knownToken, func(r *auth.SignedRequest) { r.Method = "DELETE" }, 0, fault.Unauthorized, "the key is wrong"},
		{knownToken, func(r *auth.SignedRequest) { r.Resources[0].Link = "dbs/d/colls/c/docs/A b" }, 0, fault.Unauthorized, "the key is wrong"},
		{knownToken, func(r *auth.SignedRequest) { r.MSDate = "Thu, 01 Jan 2026 00:00:01 GMT" }, 0, fault.Unauthorized, "the key is wrong"},
		{knownToken, func(r *auth.SignedRequest) { r.MSDate = "" }, 0, fault.Unauthorized, "x-ms-date"},
		{knownToken, unchanged, 16 * time.Minute, fault.Forbidden, "clocks"},
		{knownToken, unchanged, -16 * time.Minute, fault.Forbidden, "clocks"},
		{"type=master&ver=1.0&sig=", unchanged, 0, fault.Unauthorized, "must be"},
		{"type%3Dresource%26ver%3D1%26sig%3Dx", unchanged, 0, fault.Unauthorized, "resource tokens"},
		{"type=aad&ver=1.0&sig=x", unchanged, 0, fault.Unauthorized, "Entra ID"},
	} {
		if _, err := verify(refused.authorization, refused.change, refused.late); !errors.Is(err, refused.kind) || !strings.Contains(err.Error(), refused.cause) {
			t.Errorf("got %v, want %v that names %q", err, refused.kind, refused.cause)
		}
	}
}

func FuzzOnlyTheRightSignaturePasses(f *testing.F) {
	f.Add(knownToken)
	f.Add("type=master&ver=1.0&sig=%")
	f.Fuzz(func(t *testing.T, authorization string) {
		decoded, _ := url.PathUnescape(authorization)
		// Base64 ignores line breaks, and the last digit's low bits.
		decoded = strings.NewReplacer("\r", "", "\n", "").Replace(decoded)
		if _, err := verify(authorization, unchanged, 0); err == nil && !strings.Contains(decoded, knownToken[24:len(knownToken)-2]) {
			t.Errorf("%q passes", authorization)
		}
	})
}
