package worker

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/internal/fault"
)

// Command is the argument on which the program must call Serve.
const Command = "import-worker"

// Container is the part of importer.Target that an existing container needs.
type Container interface {
	Definition(ctx context.Context) (map[string]json.RawMessage, error)
	Read(ctx context.Context, key, id string) ([]byte, error)
	Import(ctx context.Context, lines []byte, mode bulk.Mode) (bulk.Result, error)
}

// Run has a new process of this program do the job, and reports its events. It fails if it gets no last event.
func Run(ctx context.Context, job Job, container Container, report func(Event)) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(ctx, program, Command)
	child.Env = []string{"TMPDIR=" + job.Scratch}
	var complaints strings.Builder
	child.Stderr = &complaints
	in, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	broken := answer(ctx, in, out, job, container, report)
	if broken != nil {
		_ = child.Process.Kill() // it has usually ended
	}
	ended := child.Wait()
	if broken == nil {
		return nil
	}
	cause, _, _ := strings.Cut(complaints.String(), "\n")
	return fmt.Errorf("%w; %s", cmp.Or(ended, broken), cmp.Or(cause, "it gave no cause"))
}

// answer serves the child's calls up to its last event.
func answer(ctx context.Context, in io.Writer, out io.Reader, job Job, container Container, report func(Event)) error {
	replies, calls := gob.NewEncoder(in), gob.NewDecoder(out)
	if err := replies.Encode(job); err != nil {
		return err
	}
	for {
		var c call
		err := calls.Decode(&c)
		if err != nil {
			return err
		}
		var r reply
		switch c.Verb {
		case verbReport:
			report(c.Event)
		case verbDefinition:
			r.Definition, err = container.Definition(ctx)
		case verbRead:
			r.Document, err = container.Read(ctx, c.Key, c.ID)
		case verbImport:
			r.Result, err = container.Import(ctx, c.Lines, c.Mode)
		}
		if err != nil {
			r.Failure = fault.From(err)
		}
		if err := replies.Encode(r); err != nil || c.Event.Done {
			return err
		}
	}
}
