//go:build interop

package spark

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
)

// session is a user's own PySpark, connected to the cluster: testdata/session.py.
type session struct {
	t       *testing.T
	input   io.Writer
	answers *json.Decoder
}

func openSession(t *testing.T) session {
	t.Helper()
	command := exec.Command("python3", "-W", "ignore", "testdata/session.py", cluster.Address)
	command.Stderr = t.Output()
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	expect.NoError(t, errors.Join(inputErr, outputErr, command.Start()))
	t.Cleanup(func() { expect.NoError(t, errors.Join(input.Close(), command.Wait())) })
	return session{t, input, json.NewDecoder(output)}
}

// try evaluates a Python expression, in which %q suits a string. The error is Spark's.
func (s session) try(format string, args ...any) ([]string, error) {
	s.t.Helper()
	var answer struct {
		Rows  []string
		Error string
	}
	_, err := fmt.Fprintf(s.input, format+"\n", args...)
	expect.NoError(s.t, errors.Join(err, s.answers.Decode(&answer)))
	if answer.Error != "" {
		return nil, errors.New(answer.Error)
	}
	return answer.Rows, nil
}

// want expects rows, in any order.
func (s session) want(want []string, format string, args ...any) {
	s.t.Helper()
	got, err := s.try(format, args...)
	if slices.Sort(got); err != nil || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.t.Fatalf("%s: %v\n got %q\nwant %q", fmt.Sprintf(format, args...), err, got, slices.Sorted(slices.Values(want)))
	}
}

func (s session) wantError(text, format string, args ...any) {
	s.t.Helper()
	if rows, err := s.try(format, args...); err == nil || !strings.Contains(err.Error(), text) {
		s.t.Fatalf("%s: want the error %s, got %q, %v", fmt.Sprintf(format, args...), text, rows, err)
	}
}
