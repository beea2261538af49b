package system

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// FindEtcd looks on PATH.
func FindEtcd(ctx context.Context) (Peer, error) {
	peer, err := findPeer(ctx, "install etcd: `apt install etcd-server` or `conda install -c conda-forge etcd`", "etcd", "--version")
	peer.Version = strings.Replace(peer.Version, " Version:", "", 1)
	return peer, err
}

// Etcd is a running cluster, with a client that talks to its leader. It is a Store.
type Etcd struct {
	dir     string
	members []*server
	client  *clientv3.Client
}

// StartEtcd makes a cluster in a new folder under parent.
func StartEtcd(ctx context.Context, peer Peer, parent string, members int) (_ *Etcd, err error) {
	e := &Etcd{}
	if e.dir, err = os.MkdirTemp(parent, "etcd"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			e.Close()
		}
	}()
	addresses, err := freeAddresses(2 * members)
	if err != nil {
		return nil, err
	}
	forClients, forPeers := addresses[:members], addresses[members:]
	var cluster []string
	for i, address := range forPeers {
		cluster = append(cluster, fmt.Sprintf("%d=http://%s", i, address))
	}
	for i := range members {
		name, clientURL, peerURL := strconv.Itoa(i), "http://"+forClients[i], "http://"+forPeers[i]
		member, err := startServer(exec.Command(peer.Path, "--name", name, "--data-dir", name,
			"--listen-client-urls", clientURL, "--advertise-client-urls", clientURL,
			"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL,
			"--initial-cluster", strings.Join(cluster, ","), "--quota-backend-bytes", strconv.Itoa(8<<30),
			"--logger", "zap", "--log-level", "error"), filepath.Join(e.dir, name+".log"), nil)
		if err != nil {
			return nil, err
		}
		e.members = append(e.members, member)
	}
	if e.client, err = clientv3.New(clientv3.Config{Endpoints: forClients, Logger: zap.NewNop()}); err != nil {
		return nil, err
	}
	return e, e.members[0].await(ctx, e.followLeader)
}

// followLeader spares each request the hop from a follower.
func (e *Etcd) followLeader(ctx context.Context) error {
	for _, endpoint := range e.client.Endpoints() {
		status, err := e.client.Status(ctx, endpoint)
		if err != nil {
			return err
		}
		if status.Leader == status.Header.MemberId {
			e.client.SetEndpoints(endpoint)
			return nil
		}
	}
	return errors.New("no member leads")
}

// Upsert implements Store.
func (e *Etcd) Upsert(ctx context.Context, id string, document []byte) error {
	_, err := e.client.Put(ctx, id, string(document))
	return err
}

// Read implements Store. Reads are linearizable by default.
func (e *Etcd) Read(ctx context.Context, id string, _ []byte) ([]byte, error) {
	found, err := e.client.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(found.Kvs) == 0 {
		return nil, fmt.Errorf("etcd has no key %s", id)
	}
	return found.Kvs[0].Value, nil
}

// Load stores count values, many in each transaction.
func (e *Etcd) Load(ctx context.Context, count int, entry func(n int) (id string, document []byte)) error {
	const mostOperations = 128
	var puts []clientv3.Op
	for n := range count {
		id, document := entry(n)
		if puts = append(puts, clientv3.OpPut(id, string(document))); len(puts) == mostOperations || n == count-1 {
			if _, err := e.client.Txn(ctx).Then(puts...).Commit(); err != nil {
				return err
			}
			puts = nil
		}
	}
	return nil
}

// CPU implements measure.System.
func (e *Etcd) CPU() time.Duration {
	var pids []int
	for _, member := range e.members {
		pids = append(pids, member.pid())
	}
	return cpuOf(pids...)
}

// Warm implements measure.Warmer.
func (e *Etcd) Warm() error { return WarmFiles(e.dir) }

// Settle implements measure.System.
func (e *Etcd) Settle(ctx context.Context) error { return quiesce(ctx, e, e.dir) }

// Close kills the members and removes their data.
func (e *Etcd) Close() {
	if e.client != nil {
		e.client.Close()
	}
	for _, member := range e.members {
		member.end(syscall.SIGKILL)
	}
	_ = os.RemoveAll(e.dir) // the caller removes the parent too
}
