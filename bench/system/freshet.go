package system

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/test/process"
)

// Database holds all containers of the benchmark.
const Database = "shop"

// NoResultCache is the one setting that differs from the defaults, since the rows repeat their queries.
const NoResultCache = "FRESHET_SQL_CACHE=0"

// compactionDelay is how long after heavy writing a node may begin to compact.
const compactionDelay = 3500 * time.Millisecond

// Freshet is a running cluster of one or more nodes. Requests go to the first.
type Freshet struct {
	Nodes []*process.Node

	dir         string
	client      *restclient.Client
	connections []io.Closer
	settledAt   int64     // the sum of the lake's versions
	writtenAt   time.Time // when that was last seen to have grown
}

// StartFreshet starts a cluster in a new folder under parent.
func StartFreshet(ctx context.Context, binary process.Binary, parent string, nodes int) (_ *Freshet, err error) {
	f := &Freshet{}
	if f.dir, err = os.MkdirTemp(parent, "freshet"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			f.Close()
		}
	}()
	key := base64.StdEncoding.EncodeToString([]byte(rand.Text() + rand.Text()))
	flags := []string{"--lake", f.Lake()}
	for i := range nodes {
		node, err := process.NewNode(binary, filepath.Join(f.dir, "node"+strconv.Itoa(i)), flags...)
		if err != nil {
			return nil, err
		}
		node.Key, node.Env = key, []string{"FRESHET_KEY=" + key, NoResultCache}
		f.Nodes = append(f.Nodes, node)
		if err := node.Start(ctx); err != nil {
			return nil, err
		}
		flags = []string{"--lake", f.Lake(), "--join", f.Nodes[0].URL()}
	}
	f.client = f.Nodes[0].Client()
	if err := f.awaitVoters(ctx); err != nil {
		return nil, err
	}
	return f, f.client.Call(ctx, http.MethodPost, "/dbs", map[string]string{"id": Database}, nil)
}

// awaitVoters returns once every node votes. Until then a write would need fewer disks than its peer's.
func (f *Freshet) awaitVoters(ctx context.Context) error {
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		status, err := f.Status(ctx)
		if err != nil {
			return err
		}
		voters := slices.DeleteFunc(status.Members, func(m wire.Member) bool { return m.Role != wire.RoleLeader && m.Role != wire.RoleVoter })
		if len(voters) == len(f.Nodes) {
			return nil
		}
		if time.Since(start) > time.Minute {
			return fmt.Errorf("only %d nodes of %d became voters", len(voters), len(f.Nodes))
		}
	}
}

// Lake is the folder of the lake, which lies beside the data folders.
func (f *Freshet) Lake() string { return filepath.Join(f.dir, "lake") }

// TableDir is the folder of a container's Delta table.
func (f *Freshet) TableDir(container string) string {
	return filepath.Join(f.Lake(), Database, container)
}

// CreateContainer takes a definition that encodes as JSON.
func (f *Freshet) CreateContainer(ctx context.Context, definition map[string]any) error {
	return f.client.Call(ctx, http.MethodPost, restclient.DatabasePath(Database)+"/colls", definition, nil)
}

// Import is a run of `freshet import`.
type Import struct {
	Container string
	Args      []string // files and flags
	Stdin     io.Reader
}

// Import runs the command, and returns the most memory that it was seen to hold.
func (f *Freshet) Import(ctx context.Context, run Import) (peak float64, err error) {
	var output bytes.Buffer
	command := f.Nodes[0].Command(ctx, append([]string{"import", Database + "." + run.Container}, run.Args...)...)
	command.Stdin, command.Stdout, command.Stderr = run.Stdin, &output, &output
	if err := command.Start(); err != nil {
		return 0, err
	}
	exited := make(chan error, 1)
	go func() { exited <- command.Wait() }()
	for {
		select {
		case err := <-exited:
			if err != nil {
				err = fmt.Errorf("freshet import: %w: %s", err, &output)
			}
			return peak, err
		case <-time.After(50 * time.Millisecond):
			// The peak that wait(2) reports would include the memory of this process, from before the exec.
			if memory, err := MemoryOf(command.Process.Pid); err == nil {
				peak = max(peak, memory.Peak)
			}
		}
	}
}

// Query runs SQL through POST /sql.
func (f *Freshet) Query(ctx context.Context, sql string) (Answer, error) {
	return f.Ask(ctx, wire.SQLRequest{SQL: sql})
}

// Ask is Query with the request's other members.
func (f *Freshet) Ask(ctx context.Context, request wire.SQLRequest) (answer Answer, err error) {
	rows, err := f.client.SQL(ctx, request)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for row, err := range rows.All() {
		if err != nil {
			return nil, err
		}
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = strings.Trim(string(value), `"`) // no value of the benchmark has an escape
		}
		answer = append(answer, values)
	}
	return answer, nil
}

// Status asks the first node how it is.
func (f *Freshet) Status(ctx context.Context) (status wire.Status, err error) {
	err = f.client.Call(ctx, http.MethodGet, "/status", nil, &status)
	return status, err
}

// Flush returns once the lake holds every acknowledged write.
func (f *Freshet) Flush(ctx context.Context) error {
	return f.client.Call(ctx, http.MethodPost, "/flush", nil, nil)
}

// Memory reads the first node's.
func (f *Freshet) Memory() (Memory, error) { return MemoryOf(f.Nodes[0].PID()) }

// CPU implements measure.System.
func (f *Freshet) CPU() time.Duration {
	var pids []int
	for _, node := range f.Nodes {
		pids = append(pids, node.PID())
	}
	return cpuOf(pids...)
}

// Warm implements measure.Warmer.
func (f *Freshet) Warm() error { return WarmFiles(f.dir) }

// Drain implements measure.Deferrer.
func (f *Freshet) Drain(ctx context.Context) error {
	var flushed wire.Flushed
	start := time.Now()
	if err := f.client.Call(ctx, http.MethodPost, "/flush", nil, &flushed); err != nil {
		return err
	}
	if lakeVersions(flushed.Containers) != f.settledAt {
		f.writtenAt = start
	}
	return f.awaitQuiet(ctx)
}

func (f *Freshet) awaitQuiet(ctx context.Context) error {
	if err := quiesce(ctx, f, f.dir); err != nil {
		return err
	}
	status, err := f.Status(ctx)
	f.settledAt = lakeVersions(status.Containers)
	return err
}

// Settle implements measure.System. Compaction gives way to heavy writing, and must not start in a rival's turn.
func (f *Freshet) Settle(ctx context.Context) error {
	if err := f.Drain(ctx); err != nil {
		return err
	}
	wait := time.Until(f.writtenAt.Add(compactionDelay))
	if wait <= 0 {
		return nil
	}
	time.Sleep(wait)
	return f.awaitQuiet(ctx)
}

func lakeVersions(containers []wire.ContainerStatus) (sum int64) {
	for _, c := range containers {
		sum += c.LakeVersion + 1
	}
	return sum
}

// Close kills the nodes and removes their data.
func (f *Freshet) Close() {
	for _, connection := range f.connections {
		connection.Close()
	}
	for _, node := range f.Nodes {
		node.Kill()
	}
	_ = os.RemoveAll(f.dir) // the caller removes the parent too
}
