// Package steady reads request bodies that may take any time, as long as they do not stall.
package steady

import (
	"io"
	"net/http"
	"time"
)

// Body returns the body of r. A read fails once the client has sent nothing for maxStall.
func Body(w http.ResponseWriter, r *http.Request, maxStall time.Duration) io.Reader {
	return &body{r.Body, http.NewResponseController(w), maxStall}
}

type body struct {
	io.Reader
	controller *http.ResponseController
	maxStall   time.Duration
}

func (b *body) Read(p []byte) (int, error) {
	_ = b.controller.SetReadDeadline(time.Now().Add(b.maxStall))
	defer func() { _ = b.controller.SetReadDeadline(time.Time{}) }()
	return b.Reader.Read(p)
}
