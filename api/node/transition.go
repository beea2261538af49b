package node

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/disk"
	"github.com/freshetdb/freshet/raft"
)

const transitionFile = "unfinished.json"

// The commands that make a transition.
const (
	restoreCommand = "restore"
	recoverCommand = "cluster recover"
)

// transition is a change of epoch that has begun. While its file is there, the node does not start.
type transition struct {
	Command string            `json:"command"`
	Former  docstore.Identity `json:"former,omitzero"`
	Next    docstore.Identity `json:"next"`
}

// unfinished returns the transition that was interrupted, or nil.
func (f *folder) unfinished() (t *transition, err error) {
	content, err := os.ReadFile(f.path(transitionFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(content, &t); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", f.path(transitionFile), err)
	}
	return t, nil
}

func (f *folder) refuseUnfinished() error {
	t, err := f.unfinished()
	if t != nil {
		return fmt.Errorf("`freshet %s` has not finished on %s: run it again", t.Command, f.dir)
	}
	return err
}

func (f *folder) begin(t *transition) error {
	content, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return disk.Replace(f.path(transitionFile), content)
}

// finish makes the node the only member of a cluster on its store, with a secret that no former member has.
func (n *Node) finish() error {
	if err := os.RemoveAll(n.data.path("raft")); err != nil {
		return err
	}
	founder, err := raft.Open(raft.Config{Dir: n.data.path("raft"), Machine: n.parts.Store, Start: raft.Adopt})
	if err != nil {
		return err
	}
	if err := founder.Close(); err != nil {
		return err
	}
	err = n.data.update(func(info *folderInfo) {
		info.RaftSecret, info.Lake = []byte(rand.Text()+rand.Text()), n.data.lakeToRemember(n.parts.LakeLocation)
		info.Joining, info.Analytics = false, false
	})
	if err != nil {
		return err
	}
	return errors.Join(os.Remove(n.data.path(transitionFile)), disk.SyncDir(n.data.dir))
}
