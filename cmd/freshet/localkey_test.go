package main

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestACommandWaitsForANodeThatIsStarting(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	keyFile := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(keyFile, []byte("secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		found := make(chan string, 1)
		go func() { found <- awaitLocalKey("http://localhost:1") }()
		time.Sleep(startAllowance / 2)
		remove, err := postKeyFile("127.0.0.1:1", keyFile)
		if err != nil {
			t.Fatal(err)
		}
		if key := <-found; key != "secret" {
			t.Errorf("the command found the key %q", key)
		}
		if err := remove(); err != nil {
			t.Fatal(err)
		}
		if key := awaitLocalKey("http://localhost:1"); key != "" {
			t.Errorf("the command found the key %q of a node that has stopped", key)
		}
	})
}
