// Package sparktest runs the Spark cluster of examples/spark for tests and benchmarks.
package sparktest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/freshetdb/freshet/test/process"
)

// RunningVariable may name the folder of a cluster that examples/spark/run.py is running already.
const RunningVariable = "FRESHET_TEST_SPARK"

// Cluster is a master, two workers and a Connect server.
type Cluster struct {
	Address string `json:"connect"` // sc://HOST:PORT
	UI      string `json:"ui"`      // http://HOST:PORT
	Python  string `json:"python"`  // an interpreter that has PySpark
	Dir     string `json:"-"`       // holds the logs

	stop func() error
}

// Start returns the cluster that RunningVariable names, or else starts one. args go to run.py.
func Start(ctx context.Context, args ...string) (*Cluster, error) {
	c := &Cluster{Dir: os.Getenv(RunningVariable), stop: func() error { return nil }}
	if c.Dir == "" {
		if err := c.launch(ctx, args); err != nil {
			return nil, err
		}
	}
	if err := c.read(c); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *Cluster) launch(ctx context.Context, args []string) (err error) {
	root, err := process.Root(ctx)
	if err != nil {
		return err
	}
	script := filepath.Join(root, "examples", "spark", "run.py")
	if c.Dir, err = os.MkdirTemp("", "freshet-spark"); err != nil {
		return err
	}
	// The end of its input stops the cluster, so it does not outlive a test that is killed.
	command := exec.Command("python3", append([]string{script, c.Dir, "--port", "0", "--stop-on-eof"}, args...)...)
	var complaints bytes.Buffer
	command.Stderr = &complaints
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, command.Start()); err != nil {
		return errors.Join(err, os.RemoveAll(c.Dir))
	}
	c.stop = func() error {
		_ = input.Close() // Wait tells how it went
		if err := command.Wait(); err != nil {
			return fmt.Errorf("%s: %w\n%s", script, err, &complaints)
		}
		return os.RemoveAll(c.Dir)
	}
	defer context.AfterFunc(ctx, func() { _ = command.Process.Signal(os.Interrupt) })()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "sc://") {
			return nil
		}
	}
	return errors.Join(errors.New("the Spark cluster did not start"), c.Stop())
}

func (c *Cluster) read(into any) error {
	description, err := os.ReadFile(filepath.Join(c.Dir, "cluster.json"))
	if err != nil {
		return err
	}
	return json.Unmarshal(description, into)
}

// Stop stops a cluster that Start started.
func (c *Cluster) Stop() error { return c.stop() }

// Workers returns the workers' process ids. Each leads the process group of its executor, and is replaced if it ends.
func (c *Cluster) Workers() ([]int, error) {
	var described struct{ Workers []int }
	err := c.read(&described)
	return described.Workers, err
}

// Monitor decodes a resource of Spark's monitoring API, such as "jobs?status=running".
func (c *Cluster) Monitor(ctx context.Context, resource string, into any) error {
	var applications []struct{ ID string }
	if err := c.get(ctx, "applications", &applications); err != nil {
		return err
	}
	if len(applications) != 1 {
		return fmt.Errorf("the Connect server shows %d applications", len(applications))
	}
	return c.get(ctx, "applications/"+applications[0].ID+"/"+resource, into)
}

func (c *Cluster) get(ctx context.Context, path string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.UI+"/api/v1/"+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && json.Unmarshal(body, into) != nil {
		err = fmt.Errorf("GET %s: %s: %.300s", request.URL, response.Status, body)
	}
	return err
}
