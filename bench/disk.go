package main

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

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

// trimmedLog waits for the checkpoint that an idle node takes, and returns the megabytes of Raft log that it has then.
func trimmedLog(ctx context.Context, freshet *system.Freshet) (float64, error) {
	const idleCheckpoint, trimmedMB = 35 * time.Second, 2
	for deadline := time.Now().Add(idleCheckpoint); ; time.Sleep(200 * time.Millisecond) {
		log, err := usageOf(filepath.Join(freshet.Nodes[0].Data, "raft"))
		if err != nil || log.megabytes < trimmedMB || time.Now().After(deadline) || ctx.Err() != nil {
			return log.megabytes, err
		}
	}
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
	log, err := trimmedLog(ctx, s.freshet)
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
		"Disk after compaction: the store's %.0f MB, the Raft log's %.0f MB and the lake's %.0f MB", data.megabytes-log, log, lake.megabytes)}
	row = row.Under(measure.Summarize("Freshet", measure.Sample{Value: data.megabytes + lake.megabytes}), float64(packed)/1e6)
	row.Peer.Name, row.Peer.Turns = "PostgreSQL", 1
	return []measure.Row{row}, s.postgres.Settle(ctx)
}
