package fault_test

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

func TestKindSurvivesWrapping(t *testing.T) {
	err := fmt.Errorf("write: %w", fault.New(fault.Overloaded, "queue of %d is full", 8).WithRetryAfter(time.Second))
	if !errors.Is(err, fault.Overloaded) || errors.Is(err, fault.Conflict) {
		t.Errorf("%v matches the wrong kinds", err)
	}
	want := fault.Error{Kind: fault.Overloaded, Message: "write: queue of 8 is full", RetryAfter: time.Second}
	if got := *fault.From(err); got != want {
		t.Errorf("From = %+v, want %+v", got, want)
	}
}

func TestPlainErrorIsInternal(t *testing.T) {
	if got := fault.From(io.ErrUnexpectedEOF); got.Kind != fault.Internal || got.Message != "unexpected EOF" {
		t.Errorf("From = %+v", got)
	}
}
