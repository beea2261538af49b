package node

import (
	"log/slog"
	"strings"
)

// httpLog takes what net/http has to say: a handler's panic or a failing listener, but also every port scan.
type httpLog struct{ logger *slog.Logger }

func (l httpLog) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	if strings.HasPrefix(text, "http: TLS handshake error") {
		l.logger.Debug("a client failed to connect", "error", text)
	} else {
		l.logger.Error("the HTTP server met an error", "error", text)
	}
	return len(line), nil
}
