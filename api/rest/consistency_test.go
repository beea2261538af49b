package rest

import (
	"net/http"
	"testing"

	"github.com/freshetdb/freshet/api/wire"
)

func TestWeakLevelsThatWouldMisleadAreRaised(t *testing.T) {
	for _, c := range []struct {
		method, level, token string
		signed               bool
		want                 string
	}{
		{"GET", "Session", "", true, ""},
		{"POST", "session", "", true, ""},
		{"GET", "Session", "0:-1#1#1=2", true, "Session"},
		{"GET", "Session", "", false, "Session"},
		{"POST", "Eventual", "", true, "Eventual"},
		{"DELETE", "Eventual", "", true, ""},
	} {
		request := &http.Request{Method: c.method, Header: http.Header{}}
		request.Header.Set(wire.HeaderConsistency, c.level)
		request.Header.Set(wire.HeaderSessionToken, c.token)
		if got := (&call{r: request, signed: c.signed}).consistency(); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
