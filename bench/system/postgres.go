package system

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// FindPostgres looks on PATH, and then where Debian puts the server.
func FindPostgres(ctx context.Context) (Peer, error) {
	program := "postgres"
	if _, err := exec.LookPath(program); err != nil {
		if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres"); len(debian) > 0 {
			program = debian[len(debian)-1]
		}
	}
	peer, err := findPeer(ctx, "install PostgreSQL: `apt install postgresql` or `conda install -c conda-forge postgresql`", program, "--version")
	peer.Version = strings.Replace(peer.Version, "postgres (PostgreSQL)", "PostgreSQL", 1)
	return peer, err
}

// FewConnections is the size of a pool that callers queue for. On few cores that can beat a connection for each.
const FewConnections = 16

// PostgresOptions describe a new server.
type PostgresOptions struct {
	Connections int      // in the main pool; a second has FewConnections
	WALBytes    int      // about how much log it will write
	Settings    []string // further NAME=VALUE
}

// Postgres is a running PostgreSQL with pools of connections, which prepare each statement once.
type Postgres struct {
	dir, url  string
	server    *server
	pool, few *pgxpool.Pool
	decodes   bool
}

// postgresSettings keep fsync and synchronous_commit on. No checkpoint or vacuum starts by itself, so that neither
// falls into a turn, and no page is logged in full twice.
func postgresSettings() []string {
	megabytes := totalMemory() >> 20
	return []string{
		"listen_addresses=127.0.0.1", "unix_socket_directories=",
		fmt.Sprintf("shared_buffers=%dMB", megabytes/4), fmt.Sprintf("effective_cache_size=%dMB", megabytes*3/4),
		"work_mem=64MB", "maintenance_work_mem=1GB", "wal_buffers=64MB", "random_page_cost=1.1",
		fmt.Sprintf("max_parallel_workers_per_gather=%d", runtime.NumCPU()),
		"checkpoint_timeout=1d", "min_wal_size=32GB", "max_wal_size=64GB", "autovacuum=off",
	}
}

// StartPostgres makes a database in a new folder under parent.
func StartPostgres(ctx context.Context, peer Peer, parent string, options PostgresOptions) (_ *Postgres, err error) {
	p := &Postgres{decodes: slices.Contains(options.Settings, "wal_level=logical")}
	if p.dir, err = os.MkdirTemp(parent, "postgres"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	owner, err := unprivilegedUser()
	if err != nil {
		return nil, err
	}
	password := rand.Text()
	if err := p.initialize(ctx, peer, owner, password); err != nil {
		return nil, err
	}
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(addresses[0])
	args := []string{"-D", "data", "-p", port}
	for _, setting := range append(postgresSettings(), options.Settings...) {
		args = append(args, "-c", setting)
	}
	if p.server, err = startServer(exec.Command(peer.Path, args...), filepath.Join(p.dir, "log"), owner); err != nil {
		return nil, err
	}
	p.url = fmt.Sprintf("postgres://bench:%s@%s/postgres?sslmode=disable", password, addresses[0])
	if p.pool, err = pgxpool.New(ctx, fmt.Sprintf("%s&pool_max_conns=%d", p.url, options.Connections)); err != nil {
		return nil, err
	}
	if p.few, err = pgxpool.New(ctx, fmt.Sprintf("%s&pool_max_conns=%d", p.url, FewConnections)); err != nil {
		return nil, err
	}
	if err := p.server.await(ctx, p.pool.Ping); err != nil {
		return nil, err
	}
	return p, p.growLog(ctx, options.WALBytes)
}

// unprivilegedUser returns nil unless the benchmark runs as root, which PostgreSQL refuses to.
func unprivilegedUser() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.ParseUint(nobody.Uid, 10, 32) // decimal on Linux
	gid, _ := strconv.ParseUint(nobody.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}

func (p *Postgres) initialize(ctx context.Context, peer Peer, owner *syscall.Credential, password string) error {
	// The folder is private, and guards the password.
	if err := os.WriteFile(filepath.Join(p.dir, "password"), []byte(password), 0o644); err != nil {
		return err
	}
	if owner != nil {
		if err := os.Chown(p.dir, int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	}
	initdb := exec.CommandContext(ctx, filepath.Join(filepath.Dir(peer.Path), "initdb"),
		"-D", "data", "-U", "bench", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	initdb.Dir, initdb.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: owner}
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

// growLog leaves log segments to recycle, as a server has that has run for a while. Making one stalls all commits.
func (p *Postgres) growLog(ctx context.Context, bytes int) error {
	const segment = 16 << 20
	for range bytes / segment {
		if err := p.Exec(ctx, "SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal()"); err != nil {
			return err
		}
	}
	return p.Exec(ctx, "CHECKPOINT")
}

// Exec runs statements that return nothing.
func (p *Postgres) Exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := p.pool.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// Query runs a prepared query.
func (p *Postgres) Query(ctx context.Context, sql string) (Answer, error) {
	rows, err := p.pool.Query(ctx, sql, pgx.QueryResultFormats{pgx.TextFormatCode})
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (values []string, _ error) {
		for _, value := range row.RawValues() {
			values = append(values, string(value))
		}
		return values, nil
	})
}

// CPU implements measure.System.
func (p *Postgres) CPU() time.Duration { return cpuOf(p.server.pid()) }

// Warm implements measure.Warmer. Tables are in shared buffers, and only logical decoding reads files.
func (p *Postgres) Warm() error {
	if !p.decodes {
		return nil
	}
	return WarmFiles(p.dir)
}

// Settle implements measure.System.
func (p *Postgres) Settle(ctx context.Context) error { return quiesce(ctx, p, p.dir) }

// Close ends the server without a checkpoint, and removes its data.
func (p *Postgres) Close() {
	if p.server != nil {
		p.server.end(syscall.SIGQUIT)
	}
	for _, pool := range []*pgxpool.Pool{p.pool, p.few} {
		if pool != nil {
			pool.Close()
		}
	}
	_ = os.RemoveAll(p.dir) // the caller removes the parent too
}
