package cloud

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/googleapi"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake/laketest"
)

// s3Answering returns a store whose requests all go to handler.
func s3Answering(t *testing.T, handler http.HandlerFunc) *store {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	laketest.Server{Env: laketest.S3Env()}.Setenv(t)
	s, err := Open(t.Context(), "s3://bucket/a/b/?region=us-east-1&use_path_style=true&endpoint="+server.URL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s.(*store)
}

func TestOnlyAMissingObjectIsMissing(t *testing.T) {
	for code, missing := range map[string]bool{"NoSuchKey": true, "NoSuchBucket": false} {
		s := s3Answering(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/bucket/a/b/object" {
				t.Errorf("asked for %s", r.URL.Path)
			}
			http.Error(w, "<Error><Code>"+code+"</Code></Error>", http.StatusNotFound)
		})
		if _, err := s.Open(t.Context(), "object", 0); err == nil || errors.Is(err, fs.ErrNotExist) != missing {
			t.Errorf("%s: %v", code, err)
		}
	}
	for scheme, err := range map[string]error{
		"azblob": &net.DNSError{Err: "no such host", IsNotFound: true},
		"gs":     &googleapi.Error{Code: http.StatusForbidden},
	} {
		if missingTest(scheme)(fmt.Errorf("read: %w", err)) {
			t.Errorf("%s: %v counts as a missing object", scheme, err)
		}
	}
}

func TestARequestThatHangsEnds(t *testing.T) {
	s := s3Answering(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.stallLimit = 10 * time.Millisecond
	_, err := s.Exists(t.Context(), "object")
	if err == nil || !strings.Contains(err.Error(), "no answer") || errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWrongURLsAreRefused(t *testing.T) {
	for _, url := range []string{"ftp://host/path", "s3:///prefix", "s3://key:secret@bucket", "s3://key:secret@bucket/%"} {
		if _, err := Open(t.Context(), url); !errors.Is(err, fault.Invalid) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
