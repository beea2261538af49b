package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"sync"

	"github.com/gofrs/flock"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/internal/disk"
	"github.com/freshetdb/freshet/lake"
)

const folderFormat = 1

var errFolderInUse = errors.New("another node is running")

// folderInfo is the content of freshet.json.
type folderInfo struct {
	Format int `json:"format"`
	// Lake is remembered, so that a start without --lake does not begin a second lake. Empty means the default.
	Lake string `json:"lake,omitempty"`
	// LakeFound is where the node last saw its lake. If that place is empty, the lake is away, and beginning
	// another there would hide its history and its archived rows.
	LakeFound string `json:"lakeFound,omitempty"`
	// RaftSecret authenticates the members to each other. It is no client key, so those can be rotated.
	// A folder without one belongs to no cluster yet.
	RaftSecret []byte `json:"raftSecret,omitempty"`
	// Founding is set until a new cluster has its log. No other folder may ever found one.
	Founding bool `json:"founding,omitempty"`
	// Joining is set from the invitation until the cluster has admitted the node.
	Joining   bool `json:"joining,omitempty"`
	Analytics bool `json:"analytics,omitempty"`
}

// folder is a data folder that this process has to itself.
type folder struct {
	dir  string
	lock *flock.Flock

	updating sync.Mutex
	info     folderInfo
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func openFolder(dir string) (*folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{dir: dir}
	if err := disk.MakeDir(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	f.lock = flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("%w on %s: stop it, or give this one another --data folder", errFolderInUse, dir)
	}
	if err := f.load(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *folder) Close() error { return f.lock.Close() }

func (f *folder) load() error {
	content, err := os.ReadFile(f.path("freshet.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return f.adopt()
	} else if err != nil {
		return err
	}
	// A newer format may have given the other members other types.
	if err := json.Unmarshal(content, &f.info); err != nil && f.info.Format <= folderFormat {
		return fmt.Errorf("%s is damaged: %w", f.path("freshet.json"), err)
	}
	if f.info.Format != folderFormat {
		return fmt.Errorf("%s has format %d, and this version reads format %d: run a newer freshet", f.dir, f.info.Format, folderFormat)
	}
	return f.refuseNewerParts()
}

// adopt takes a new folder, unless it has something under a name that the node would empty or overwrite.
func (f *folder) adopt() error {
	for _, name := range []string{"cache", "raft", "store"} {
		if _, err := os.Lstat(f.path(name)); err == nil {
			return fmt.Errorf("%s is not a Freshet data folder, and has its own %q: give --data an empty or new folder", f.dir, name)
		}
	}
	f.info.Format = folderFormat
	return nil
}

// update changes freshet.json. A start that changes nothing writes nothing, and so works on a full disk.
func (f *folder) update(change func(*folderInfo)) error {
	f.updating.Lock()
	defer f.updating.Unlock()
	next := f.info
	if change(&next); reflect.DeepEqual(next, f.info) {
		return nil
	}
	content, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := disk.Replace(f.path("freshet.json"), append(content, '\n')); err != nil {
		return err
	}
	f.info = next
	return nil
}

// lakeLocation returns the lake that was asked for, or else the one that was last used.
func (f *folder) lakeLocation(asked string) (string, error) {
	switch {
	case lake.IsURL(asked):
		return asked, nil
	case asked != "":
		return filepath.Abs(asked)
	case f.info.Lake != "":
		return f.info.Lake, nil
	}
	return f.path("lake"), nil
}

// lakeToRemember leaves the default lake unnamed, so that the folder can be moved.
func (f *folder) lakeToRemember(location string) string {
	if location == f.path("lake") {
		return ""
	}
	return location
}

// storedKey returns the key in the folder, or "" if there is none.
func (f *folder) storedKey() (auth.Secret, error) {
	content, err := os.ReadFile(f.path("key"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	key, err := auth.ParseSecret(string(content))
	if err != nil {
		return "", fmt.Errorf("%s: %w", f.path("key"), err)
	}
	return key, nil
}

func (f *folder) storeKey(key auth.Secret) error {
	return disk.Replace(f.path("key"), []byte(key+"\n"))
}
