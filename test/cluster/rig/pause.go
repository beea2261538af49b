package rig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/suite"
)

// Pause stops a node with SIGSTOP, and returns once all its threads stand still.
func (c *Cluster) Pause(node *Node) {
	c.t.Helper()
	expect.NoError(c.t, syscall.Kill(node.PID(), syscall.SIGSTOP))
	suite.Eventually(c.t, "the node has paused", func() error {
		threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", node.PID()))
		for _, thread := range threads {
			if status, err := os.ReadFile(thread); err == nil && !bytes.Contains(status, []byte("State:\tT")) {
				return errors.New("a thread still runs")
			}
		}
		return err
	})
}

// Resume wakes a paused node.
func (c *Cluster) Resume(node *Node) { expect.NoError(c.t, syscall.Kill(node.PID(), syscall.SIGCONT)) }

// PauseInCommit pauses the leader at the worst moment: it has passed every check and written a commit to a table,
// and has yet to give that its name. It reports false, and the node runs, if no such moment came in time.
func (c *Cluster) PauseInCommit(leader *Node, database, container string, limit time.Duration) bool {
	watcher := c.watch(filepath.Join(c.Lake.Folder, database, container, "_delta_log"))
	defer watcher.Close()
	for deadline := time.After(limit); ; {
		select {
		case event := <-watcher.Events:
			if !event.Has(fsnotify.Create) || !strings.HasPrefix(filepath.Base(event.Name), ".") {
				continue
			}
			c.Pause(leader)
			if isUnnamedCommit(event.Name) {
				return true
			}
			c.Resume(leader)
		case <-deadline:
			return false
		}
	}
}

func isUnnamedCommit(path string) bool {
	var stat syscall.Stat_t
	content, err := os.ReadFile(path)
	return err == nil && bytes.Contains(content, []byte(`"commitInfo"`)) && syscall.Stat(path, &stat) == nil && stat.Nlink == 1
}

// PauseInVacuum calls provoke, and pauses the leader as soon as it has deleted a data file of a table.
func (c *Cluster) PauseInVacuum(leader *Node, database, container string, provoke func()) {
	c.t.Helper()
	watcher := c.watch(filepath.Join(c.Lake.Folder, database, container))
	defer watcher.Close()
	provoke()
	for deadline := time.After(time.Minute); ; {
		select {
		case event := <-watcher.Events:
			if event.Has(fsnotify.Remove) && strings.HasSuffix(event.Name, ".parquet") {
				c.Pause(leader)
				return
			}
		case <-deadline:
			c.t.Fatal("no file was vacuumed")
		}
	}
}

func (c *Cluster) watch(dir string) *fsnotify.Watcher {
	watcher, err := fsnotify.NewWatcher()
	expect.NoError(c.t, err)
	expect.NoError(c.t, watcher.Add(dir))
	return watcher
}
