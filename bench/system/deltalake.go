package system

import (
	"context"
	_ "embed" // for merge.py
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

//go:embed merge.py
var mergeScript string

// FindDeltalake looks for the package in the python3 on PATH.
func FindDeltalake(ctx context.Context) (Peer, error) {
	return findPeer(ctx, "install deltalake for the python3 on PATH: `pip install deltalake pyarrow`",
		"python3", "-c", "import deltalake, pyarrow; print('deltalake', deltalake.__version__)")
}

// Deltalake is a Python process that keeps a Delta table of orders. It takes one request at a time.
type Deltalake struct {
	dir      string
	command  *exec.Cmd
	requests io.Writer
	answers  *json.Decoder
}

// StartDeltalake makes the table from a JSON Lines file, in a new folder under parent. The process ends with ctx.
func StartDeltalake(ctx context.Context, peer Peer, parent, ordersPath string) (*Deltalake, error) {
	dir, err := os.MkdirTemp(parent, "deltalake")
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, peer.Path, "-c", mergeScript, dir, ordersPath)
	command.Stderr = os.Stderr
	requests, inErr := command.StdinPipe()
	answers, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	d := &Deltalake{dir: dir, command: command, requests: requests, answers: json.NewDecoder(answers)}
	if _, err := d.Totals(); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Deltalake) ask(request string, answer any) error {
	_, err := fmt.Fprintln(d.requests, request)
	if err == nil {
		err = d.answers.Decode(answer)
	}
	if err != nil {
		return fmt.Errorf("ask deltalake for %s: %w", request, err)
	}
	return nil
}

// Merge applies a JSON Lines file, and returns how long the MERGE itself took.
func (d *Deltalake) Merge(path string) (time.Duration, error) {
	var seconds float64
	err := d.ask("merge "+path, &seconds)
	return time.Duration(seconds * float64(time.Second)), err
}

// Totals returns each status with its count and its sum in cents.
func (d *Deltalake) Totals() (answer Answer, err error) {
	err = d.ask("totals", &answer)
	return answer, err
}

// CPU implements measure.System.
func (d *Deltalake) CPU() time.Duration { return cpuOf(d.command.Process.Pid) }

// Warm implements measure.Warmer.
func (d *Deltalake) Warm() error { return WarmFiles(d.dir) }

// Settle implements measure.System.
func (d *Deltalake) Settle(ctx context.Context) error { return quiesce(ctx, d, d.dir) }

// Close kills the process and removes the table.
func (d *Deltalake) Close() {
	_ = d.command.Process.Kill() // fails only if it has exited
	_ = d.command.Wait()
	_ = os.RemoveAll(d.dir) // the caller removes the parent too
}
