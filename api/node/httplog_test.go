package node

import (
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAHandlersPanicIsLoggedAndAFailedHandshakeIsNot(t *testing.T) {
	var logged strings.Builder
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("a defect") }))
	server.Config.ErrorLog = log.New(httpLog{slog.New(slog.NewTextHandler(&logged, nil))}, "", 0)
	server.StartTLS()
	for _, client := range []*http.Client{server.Client(), http.DefaultClient} {
		if response, err := client.Get(server.URL); err == nil {
			t.Error(response.Status, response.Body.Close())
		}
	}
	server.Close()
	if text := logged.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "a defect") {
		t.Errorf("the log is %q", text)
	}
}
