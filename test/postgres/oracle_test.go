//go:build interop

package postgres

import (
	"crypto/rand"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/freshetdb/freshet/internal/expect"
)

var rewrite = flag.Bool("rewrite", false, "put PostgreSQL's answers into "+habitsFile)

// startPostgreSQL runs a real server until the test ends.
func startPostgreSQL(t *testing.T) client {
	dir := must(os.MkdirTemp("", "postgres"))(t) // the test's own folder would be closed to the server's user
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	password, attributes := rand.Text(), &syscall.SysProcAttr{}
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "password"), []byte(password), 0o644))
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		id := must(strconv.Atoi(must(user.Lookup("nobody"))(t).Uid))(t)
		expect.NoError(t, os.Chown(dir, id, -1))
		attributes.Credential = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(serverProgram(t, name), args...)
		cmd.Dir, cmd.SysProcAttr = dir, attributes
		return cmd
	}
	output(t, command("initdb", "-D", "data", "-U", "oracle", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"))
	free := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	expect.NoError(t, free.Close())
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	server := command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F")
	expect.NoError(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Signal(syscall.SIGQUIT), server.Wait() })
	address := fmt.Sprintf("postgresql://oracle:%s@127.0.0.1:%s/postgres?timezone=UTC", password, port)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if conn, err := pgx.Connect(t.Context(), address); err == nil || time.Now().After(deadline) {
			return client{must(conn, err)(t), t}
		}
	}
}

func TestHabitsAreWhatPostgreSQLGives(t *testing.T) {
	c := startPostgreSQL(t)
	c.want(`CREATE SCHEMA shop;
		CREATE TABLE shop.orders (id text, qty bigint, price float8, paid boolean, placed timestamptz, day date, address jsonb, tags jsonb)`, "")
	must(c.Exec(t.Context(), "INSERT INTO shop.orders SELECT * FROM jsonb_populate_recordset(NULL::shop.orders, $1)", "["+strings.Join(orders, ",")+"]"))(t)
	if answered := answerHabits(c); *rewrite {
		expect.NoError(t, os.WriteFile(habitsFile, []byte(answered), 0o644))
	}
}
