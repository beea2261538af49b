package rig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
)

// Lake is a folder that the nodes reach through a link, which stands for a mount.
type Lake struct {
	Location string // as the nodes know it
	Folder   string // where it really is

	t     *testing.T
	mount string
}

func newLake(t *testing.T, dir string) *Lake {
	l := &Lake{t: t, mount: filepath.Join(dir, "mount"), Folder: filepath.Join(dir, "volume", "lake")}
	l.Location = filepath.Join(l.mount, "lake")
	expect.NoError(t, os.MkdirAll(l.Folder, 0o700))
	l.Mend()
	return l
}

// Unmount makes the lake vanish.
func (l *Lake) Unmount() { l.link("nowhere") }

// Break makes every access to the lake an error.
func (l *Lake) Break() { l.link(filepath.Base(l.mount)) }

// Mend brings the lake back.
func (l *Lake) Mend() { l.link("volume") }

func (l *Lake) link(target string) {
	expect.NoError(l.t, os.Symlink(target, l.mount+".next"))
	expect.NoError(l.t, os.Rename(l.mount+".next", l.mount))
}
