package api

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/disk"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	// Other programs respect no reserve. The ballast is a file that is given up when they have taken it.
	ballastBytes = 4 << 20
)

// writeGate refuses work that the node has no room for, before any of it is done.
type writeGate struct {
	dir   string
	store *docstore.Store

	full atomic.Pointer[fault.Error]
}

func (g *writeGate) measureDisk(context.Context) error {
	free, err := disk.Free(g.dir)
	if err != nil {
		return err
	}
	capacity, err := disk.Capacity(g.dir)
	if err != nil {
		return err
	}
	var full *fault.Error
	if reserve := disk.Reserve(capacity); free < reserve {
		full = fault.New(fault.DiskFull, "the data disk is full: %s are free, and the node keeps %s in reserve. "+
			"Reads and deletes go on, and writes resume by themselves when there is space", humanize.IBytes(free), humanize.IBytes(reserve))
	}
	g.full.Store(full)
	return keepBallast(filepath.Join(g.dir, "cache", "ballast"), free)
}

func keepBallast(path string, free uint64) error {
	if free < ballastBytes/4 {
		return os.RemoveAll(path)
	}
	if _, err := os.Stat(path); free < 4*ballastBytes || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.WriteFile(path, make([]byte, ballastBytes), 0o600)
}

// admitChange fails while nothing at all can be applied.
func (g *writeGate) admitChange() error {
	trouble := g.store.Trouble()
	if trouble == nil {
		return nil
	}
	if full := g.full.Load(); full != nil {
		return full
	}
	return fault.New(fault.Unavailable, "the node cannot write to its data folder, and keeps trying: %v", trouble)
}

// admitGrowth also fails while the disk is down to its reserve.
func (g *writeGate) admitGrowth() error {
	if full := g.full.Load(); full != nil {
		return full
	}
	return g.admitChange()
}
