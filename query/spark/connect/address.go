package connect

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
)

const defaultPort = "15002"

// Address is a Spark Connect URL: sc://HOST[:PORT][/;NAME=VALUE...].
type Address struct {
	HostPort string
	// Parameters are by name, with percent escapes undone.
	Parameters map[string]string
}

// ParseAddress reads a URL. Its errors do not repeat the URL, which may hold a token.
func ParseAddress(text string) (Address, error) {
	malformed := fault.New(fault.Invalid, "the address of Spark must have the form sc://HOST:PORT or sc://HOST:PORT/;NAME=VALUE;NAME=VALUE")
	server, parameters, _ := strings.Cut(text, "/;")
	u, err := url.Parse(strings.TrimSuffix(server, "/"))
	if err != nil || u.Hostname() == "" || *u != (url.URL{Scheme: "sc", Host: u.Host}) {
		return Address{}, malformed
	}
	address := Address{HostPort: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort)), Parameters: map[string]string{}}
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r == ';' }) {
		name, value, found := strings.Cut(parameter, "=")
		if address.Parameters[name], err = url.PathUnescape(value); err != nil || !found {
			return Address{}, malformed
		}
	}
	return address, nil
}

// String leaves the parameters out.
func (a Address) String() string { return "sc://" + a.HostPort }

// secure reports whether to use TLS, without which a token may go to loopback alone.
func (a Address) secure() bool {
	host, _, _ := net.SplitHostPort(a.HostPort)
	local := host == "localhost" || net.ParseIP(host).IsLoopback()
	return strings.EqualFold(a.Parameters["use_ssl"], "true") || a.Parameters["token"] != "" && !local
}
