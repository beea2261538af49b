package duckdb

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/freshetdb/freshet/internal/fault"
)

const scratchInterval = 200 * time.Millisecond

// scratch returns a folder that lasts until the statement is closed. Its files count as spills, since they share the disk with the store.
func (s *statement) scratch() (_ string, err error) {
	if s.scratchDir == "" {
		if s.scratchDir, err = os.MkdirTemp(s.session.instance.spillDir, "scratch"); err == nil {
			go s.watchSpills(s.session.instance.spillDir)
		}
	}
	return s.scratchDir, err
}

func (s *statement) watchSpills(dir string) {
	limit := s.engine.options.SpillLimit
	watchSize(s.ctx, dir, limit, func() {
		s.abort(fault.New(fault.Invalid, "the statement's files need more than the %s of spill space that all queries share; "+
			"write or read fewer rows, or raise --sql-spill", humanize.IBytes(uint64(limit)))) //nolint:gosec // DuckDB took it for a size
	})
}

// watchSize calls exceeded whenever it finds a folder over its limit, until ctx ends.
func watchSize(ctx context.Context, dir string, limit int64, exceeded func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(scratchInterval):
		}
		if bytesBelow(dir) > limit {
			exceeded()
		}
	}
}

// bytesBelow passes over the files that go away meanwhile.
func bytesBelow(dir string) (total int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return nil
	})
	return total
}
