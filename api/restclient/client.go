// Package restclient is the HTTP client behind the freshet command. It turns failed answers back into faults.
// A Client may be used concurrently.
package restclient

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// Client calls one node.
type Client struct {
	url  string
	key  string
	http *http.Client
}

// New returns a client of the node at baseURL.
func New(baseURL, key string) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	return &Client{url: strings.TrimRight(baseURL, "/"), key: key, http: &http.Client{Transport: transport}}
}

// Dial is New for a URL that a user has typed.
func Dial(baseURL, key string) (*Client, error) {
	parsed, err := url.Parse(baseURL)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, fmt.Errorf("%q is not a URL such as http://127.0.0.1:8081", baseURL)
	}
	return New(baseURL, key), nil
}

// DatabasePath returns the escaped path of a database.
func DatabasePath(database string) string { return "/dbs/" + url.PathEscape(database) }

// ContainerPath returns the escaped path of a container.
func ContainerPath(database, container string) string {
	return DatabasePath(database) + "/colls/" + url.PathEscape(container)
}

// Do sends a request to an escaped path. A status of 400 or above comes back as a fault; otherwise the caller
// closes the body.
func (c *Client) Do(ctx context.Context, method, path string, header http.Header, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	for name, values := range header {
		request.Header[http.CanonicalHeaderKey(name)] = values
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	response, err := c.http.Do(request)
	if refused, ok := errors.AsType[*net.OpError](err); ok && refused.Op == "dial" {
		return nil, fault.New(fault.Unavailable,
			"no node answers at %s (%v): start one with `freshet serve --data DIR`, or set FRESHET_URL", c.url, refused.Err)
	}
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return nil, fmt.Errorf("%w: set SSL_CERT_FILE to the certificate of the authority that signed it", err)
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		defer response.Body.Close()
		return nil, c.faultOf(response)
	}
	return response, nil
}

// Call sends in as JSON and decodes the answer into out. Either may be nil.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	var body []byte
	header := http.Header{}
	if in != nil {
		header.Set("Content-Type", wire.MediaJSON)
		var err error
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	response, err := c.Do(ctx, method, path, header, bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if out == nil {
		_, err = io.Copy(io.Discard, response.Body)
		return err
	}
	if err := json.NewDecoder(response.Body).Decode(out); err != nil {
		return fmt.Errorf("read the answer to %s %s: %w", method, path, err)
	}
	return nil
}

func (c *Client) faultOf(response *http.Response) error {
	var body wire.Error
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&body); err != nil || body.Message == "" {
		return fmt.Errorf("%s answered %q, and not as Freshet would: check the URL, and whether it should start with https", c.url, response.Status)
	}
	substatus, _ := strconv.Atoi(response.Header.Get(wire.HeaderSubstatus))
	delay, _ := strconv.Atoi(response.Header.Get(wire.HeaderRetryAfterMilli))
	return fault.New(wire.Kind(response.StatusCode), "%s", body.Message).
		WithSubstatus(substatus).WithRetryAfter(time.Duration(delay) * time.Millisecond)
}
