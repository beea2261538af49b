// Package expect holds the assertions that tests share. Each ends the test when it fails.
package expect

import (
	"errors"
	"strings"
	"testing"
	"time"
)

// NoError expects success.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Error expects an error that says all these things.
func Error(t testing.TB, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Fatalf("got %v, want an error with %q", err, phrase)
		}
	}
}

// ErrorIs is Error for one that matches target, such as a kind of fault.
func ErrorIs(t testing.TB, err, target error, phrases ...string) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got %v, want %q", err, target)
	}
	Error(t, err, phrases...)
}

// Eventually expects a condition to hold within a minute.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	EventuallyNoError(t, what, func() error {
		if !holds() {
			return errors.New("it is still not so")
		}
		return nil
	})
}

// EventuallyNoError expects an attempt to succeed within a minute.
func EventuallyNoError(t testing.TB, what string, attempt func() error) {
	t.Helper()
	const longestPause = 20 * time.Millisecond
	for deadline, pause := time.Now().Add(time.Minute), time.Millisecond; ; pause = min(pause+pause/4, longestPause) {
		err := attempt()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
		time.Sleep(pause)
	}
}
