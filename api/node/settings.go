package node

import (
	"errors"
	"fmt"
	"net"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/query/external"
	"github.com/freshetdb/freshet/query/spark/connect"
)

// SettingError is a mistake in a Config. Unlike a taken port or a lake that is away, it would fail every start.
type SettingError struct{ error }

func (e SettingError) Unwrap() error { return e.error }

// check finds the mistakes that need no look at the machine, before the node founds or joins a cluster.
func (c Config) check() error {
	errs := []error{
		checkAddress("http", c.HTTPAddress), checkAddress("grpc", c.GRPCAddress),
		checkAddress("pg", c.PGAddress), checkAddress("raft", c.RaftAddress),
	}
	if c.Role != "" && c.Role != wire.RoleVoter && c.Role != wire.RoleAnalytics {
		errs = append(errs, fmt.Errorf("--role is %q, but must be voter or analytics", c.Role))
	}
	if c.TLSLocal && c.TLSCert+c.TLSKey != "" {
		errs = append(errs, errors.New("--tls-local makes a certificate, and --tls-cert gives one: choose either"))
	} else if (c.TLSCert == "") != (c.TLSKey == "") {
		errs = append(errs, errors.New("--tls-cert and --tls-key go together: give both"))
	}
	if _, err := restclient.Dial(c.Join, ""); c.Join != "" && err != nil {
		errs = append(errs, fmt.Errorf("--join: %w", err))
	}
	if _, err := connect.ParseAddress(c.Spark); c.Spark != "" && err != nil {
		errs = append(errs, err)
	}
	for _, source := range c.External {
		_, _, err := external.SplitSource(source)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return SettingError{err}
	}
	return nil
}

func checkAddress(flag, address string) error {
	if _, _, err := net.SplitHostPort(address); address != "" && err != nil {
		return fmt.Errorf("--%s must be HOST:PORT: %w", flag, err)
	}
	return nil
}
