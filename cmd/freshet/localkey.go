package main

import (
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"
)

// A running node tells its owner's client commands where its key file is, through a signpost in the user's cache
// folder. The node holds a lock on the signpost. One left by a crash is thus ignored, and the key is not sent to
// whatever listens on that port next.

func signpostPath(host, port string) (string, error) {
	if host == "localhost" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "freshet", url.QueryEscape(net.JoinHostPort(host, port))), err
}

// postKeyFile puts up the signpost of the node that listens on address.
func postKeyFile(address, keyFile string) (remove func() error, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	path, err := signpostPath(host, port)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, []byte(keyFile), 0o600); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDWR))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() error { return errors.Join(os.Remove(path), lock.Unlock()) }, nil
}

// startAllowance lets a command follow `freshet serve &` at once. It delays only commands that would fail.
const startAllowance = 3 * time.Second

// awaitLocalKey returns the key of this user's node at the URL, or "" if there is none to be found.
// The node's refusal then tells the user what to set.
func awaitLocalKey(address string) string {
	node, err := url.Parse(address)
	if err != nil {
		return ""
	}
	path, err := signpostPath(node.Hostname(), node.Port())
	if err != nil {
		return ""
	}
	completing := len(os.Args) > 1 && strings.HasPrefix(os.Args[1], cobra.ShellCompRequestCmd)
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if key := postedKey(path); key != "" || completing || time.Since(start) > startAllowance {
			return key
		}
	}
}

func postedKey(path string) string {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if abandoned, err := lock.TryRLock(); abandoned || err != nil {
		return ""
	}
	keyFile, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	key, _ := os.ReadFile(string(keyFile))
	return strings.TrimSpace(string(key))
}
