package process

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/freshetdb/freshet/api/restclient"
)

// ListenerFlags are the flags of freshet serve that name an address.
var ListenerFlags = []string{"http", "grpc", "raft", "pg"}

// Node is one `freshet serve`, which can be stopped and started again on the same folder and ports.
type Node struct {
	Binary    Binary
	Data      string
	Flags     []string          // further flags of freshet serve
	Env       []string          // further environment settings
	Addresses map[string]string // by flag name
	Key       string            // known once started

	command *exec.Cmd
	exited  chan error
}

// NewNode describes a node on the given data folder. It is not yet running.
func NewNode(binary Binary, data string, flags ...string) (*Node, error) {
	node := &Node{Binary: binary, Data: data, Flags: flags, Addresses: map[string]string{}}
	for _, flag := range ListenerFlags {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		node.Addresses[flag] = listener.Addr().String()
	}
	return node, nil
}

// URL is where the node serves REST.
func (n *Node) URL() string { return "http://" + n.Addresses["http"] }

// Client returns a new REST client of the node.
func (n *Node) Client() *restclient.Client { return restclient.New(n.URL(), n.Key) }

// PID is the id of the running process.
func (n *Node) PID() int { return n.command.Process.Pid }

// Command prepares a client command that is pointed at the node.
func (n *Node) Command(ctx context.Context, args ...string) *exec.Cmd {
	return n.Binary.Command(ctx, []string{"FRESHET_URL=" + n.URL(), "FRESHET_KEY=" + n.Key}, args...)
}

// Log returns all that the node has printed, over all its runs.
func (n *Node) Log() string {
	log, _ := os.ReadFile(n.logPath())
	return string(log)
}

func (n *Node) logPath() string { return filepath.Clean(n.Data) + ".log" }

// Launch starts the process without waiting for it to be healthy.
func (n *Node) Launch() error {
	args := []string{"serve", "--data", n.Data}
	for flag, address := range n.Addresses {
		args = append(args, "--"+flag, address)
	}
	log, err := os.OpenFile(n.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	command := n.Binary.Command(context.Background(), n.Env, append(args, n.Flags...)...)
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- command.Wait() }()
	n.command, n.exited = command, exited
	return nil
}

// Start launches the node and waits until it is healthy.
func (n *Node) Start(ctx context.Context) error {
	if err := n.Launch(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for n.Client().Call(ctx, http.MethodGet, "/healthz", nil, nil) != nil {
		select {
		case err := <-n.exited:
			n.command = nil
			return errors.Join(fmt.Errorf("the node exited:\n%s", n.Log()), err)
		case <-ctx.Done():
			n.Kill()
			return fmt.Errorf("the node did not become healthy: %w\n%s", ctx.Err(), n.Log())
		case <-time.After(5 * time.Millisecond):
		}
	}
	if n.Key != "" {
		return nil
	}
	key, err := os.ReadFile(filepath.Join(n.Data, "key"))
	n.Key = strings.TrimSpace(string(key))
	return err
}

// End sends a signal and waits for the process to exit. It returns nil for exit code 0, or if none is running.
func (n *Node) End(signal syscall.Signal) error {
	if n.command == nil {
		return nil
	}
	_ = n.command.Process.Signal(signal) // if it has exited already, its exit status tells
	n.command = nil
	return <-n.exited
}

// Stop shuts the node down cleanly.
func (n *Node) Stop() error { return n.End(syscall.SIGTERM) }

// Kill ends the node with SIGKILL.
func (n *Node) Kill() { _ = n.End(syscall.SIGKILL) }
