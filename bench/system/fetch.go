package system

import (
	"context"
	_ "embed" // for fetch.py
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

//go:embed fetch.py
var fetchScript string

// FindFetchers looks for the SQL clients in the python3 on PATH.
func FindFetchers(ctx context.Context) (Peer, error) {
	const packages = "adbc-driver-flightsql adbc-driver-postgresql connectorx psycopg"
	return findPeer(ctx, "install the clients for the python3 on PATH: `pip install pyarrow psycopg-binary "+packages+"`", "python3", "-c",
		"from importlib.metadata import version; print(', '.join(p + ' ' + version(p) for p in '"+packages+"'.split()))")
}

// Fetcher is a Python process with one SQL client. It takes one request at a time.
type Fetcher struct {
	command  *exec.Cmd
	requests io.Writer
	answers  *json.Decoder
}

// Fetched describes a result whose last column is total.
type Fetched struct {
	Seconds     float64
	Rows, Cents int
}

// Fetcher starts ADBC's client of Flight SQL. The process ends with ctx.
func (f *Freshet) Fetcher(ctx context.Context, python Peer) (*Fetcher, error) {
	return startFetcher(ctx, python, "flight", "grpc://"+f.Nodes[0].Addresses["grpc"], "FRESHET_KEY="+f.Nodes[0].Key)
}

// Fetcher starts the client adbc, connectorx, connectorx-parallel or psycopg. The process ends with ctx.
func (p *Postgres) Fetcher(ctx context.Context, python Peer, client string) (*Fetcher, error) {
	return startFetcher(ctx, python, client, strings.Replace(p.url, "postgres://", "postgresql://", 1))
}

func startFetcher(ctx context.Context, python Peer, client, url string, environment ...string) (*Fetcher, error) {
	command := exec.CommandContext(ctx, python.Path, "-c", fetchScript, client, url)
	command.Env, command.Stderr = append(os.Environ(), environment...), os.Stderr
	requests, inErr := command.StdinPipe()
	answers, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &Fetcher{command, requests, json.NewDecoder(answers)}, command.Start()
}

// Table holds a whole result in the client's memory.
func (f *Fetcher) Table(sql string) (Fetched, error) { return f.ask("table", sql) }

// Stream reads a result batch by batch. It is not timed.
func (f *Fetcher) Stream(sql string) (Fetched, error) { return f.ask("stream", sql) }

func (f *Fetcher) ask(mode, sql string) (fetched Fetched, err error) {
	if _, err = fmt.Fprintln(f.requests, mode, strings.Join(strings.Fields(sql), " ")); err == nil {
		err = f.answers.Decode(&fetched)
	}
	if err != nil {
		err = fmt.Errorf("fetch %s: %w", sql, err)
	}
	return fetched, err
}

// Close kills the process.
func (f *Fetcher) Close() {
	_ = f.command.Process.Kill() // fails only if it has exited
	_ = f.command.Wait()
}
