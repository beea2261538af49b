package node

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// certificateAge is how long a certificate is served before its files are read again.
const certificateAge = time.Second

// serverTLS returns the TLS settings of the client ports, or nil if there is no certificate.
func serverTLS(certFile, keyFile string, logger *slog.Logger) (*tls.Config, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	files := &certificateFiles{certFile: certFile, keyFile: keyFile, logger: logger}
	if err := files.load(); err != nil {
		return nil, err
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: files.get}, nil
}

type certificateFiles struct {
	certFile, keyFile string
	logger            *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	readAt  time.Time
	failing bool
}

func (f *certificateFiles) load() error {
	f.readAt = time.Now()
	loaded, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
	if err != nil {
		return fmt.Errorf("read the certificate %s and its key %s: %w", f.certFile, f.keyFile, err)
	}
	f.current = &loaded
	return nil
}

// get keeps the last good certificate while the files are half replaced.
func (f *certificateFiles) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.readAt) >= certificateAge {
		err := f.load()
		if err != nil && !f.failing {
			f.logger.Warn("still serving the previous certificate", "error", err)
		}
		f.failing = err != nil
	}
	return f.current, nil
}
