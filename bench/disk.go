package main

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

type usage struct{ dataFiles, megabytes float64 }

func usageOf(dir string) (u usage, err error) {
	err = system.EachFile(dir, func(path string, info fs.FileInfo) error {
		u.megabytes += float64(info.Size()) / 1e6
		if filepath.Ext(path) == ".parquet" && filepath.Dir(path) == dir {
			u.dataFiles++
		}
		return nil
	})
	return u, err
}

func raftUsage(freshet *system.Freshet) (usage, error) {
	return usageOf(filepath.Join(freshet.Nodes[0].Data, "raft"))
}

// disk must precede all writes: Freshet keeps replaced versions for its feed and for time travel, and PostgreSQL has neither.
func (s *suite) disk(ctx context.Context) ([]measure.Row, error) {
	if err := s.loadBoth(ctx); err != nil {
		return nil, err
	}
	packed, err := s.postgres.Table(mainContainer).PackedBytes(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.freshet.Settle(ctx); err != nil { // in a quick run too
		return nil, err
	}
	// A node takes a checkpoint when it stops, as it would after half a minute without writes.
	if err := restartWith(ctx, s.freshet, s.freshet.Nodes[0].Flags); err != nil {
		return nil, err
	}
	log, err := raftUsage(s.freshet)
	if err != nil {
		return nil, err
	}
	data, err := usageOf(s.freshet.Nodes[0].Data)
	if err != nil {
		return nil, err
	}
	lake, err := usageOf(s.freshet.Lake())
	if err != nil {
		return nil, err
	}
	row := measure.Row{Name: "disk", Unit: "MB", Work: fmt.Sprintf(
		"Disk after compaction: the store's %.0f MB, the Raft log's %.0f MB and the lake's %.0f MB", data.megabytes-log.megabytes, log.megabytes, lake.megabytes)}
	row = row.Under(measure.Summarize("Freshet", measure.Sample{Value: data.megabytes + lake.megabytes}), float64(packed)/1e6)
	row.Peer.Name, row.Peer.Turns = "PostgreSQL", 1
	return []measure.Row{row}, s.postgres.Settle(ctx)
}
