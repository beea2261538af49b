package laketest

import (
	"os"
	"strings"
	"testing"
)

const (
	account = "freshet"
	secret  = "only-for-tests"
)

// Server is an object store on loopback.
type Server struct {
	URL string   // for --lake
	Env []string // NAME=value: static credentials, and no look-up of any others
}

// Setenv gives this process the server's environment until the test ends.
func (s Server) Setenv(t testing.TB) {
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// S3Env is the environment of a client of a local S3 server.
func S3Env() []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + account, "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_SESSION_TOKEN=", "AWS_PROFILE=",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}
