package importer

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/api/importer/table"
)

// Tables reads the formats that are not JSON.
type Tables interface {
	table.Engine
	ReadParquet(ctx context.Context, path string, row func(object []byte) error) error
}

// Options describe an import. Most are the flags of the same name.
type Options struct {
	Files  []string // "-" is Stdin
	Stdin  io.Reader
	Tables Tables

	Format   string // "json", "csv", "parquet", or empty to go by content
	Encoding string
	Records  string
	CSV      table.Options

	ID           string
	NewIDs       bool
	PartitionKey []string
	Upsert       bool
	Recreate     bool
	Rejects      string

	// Note hears what the user should know of a file that was imported all the same. Progress is called several
	// times a second. Neither may be nil, and the two may be called concurrently.
	Note     func(string)
	Progress func(Progress)
}

// Summary is what an import has done.
type Summary struct {
	bulk.Counts
	Rejected  int64
	Uncertain int // documents whose answer was lost, so they may be stored too
}

// Progress is the state of a running import.
type Progress struct {
	Summary
	File     string
	Fraction float64 // of File that is read; 0 if unknown
}

// Run imports the files. The summary is exact whatever the error. When ctx ends, Run waits for the answer
// to the chunk under way, but not for a read that blocks.
func Run(ctx context.Context, target Target, options Options) (summary Summary, err error) {
	reader, err := newReader(options)
	if err != nil {
		return summary, err
	}
	sender := &sender{destination: destination{target: target}, options: options, inputs: reader.inputs}
	if err := sender.inspect(ctx, options); err != nil {
		return summary, err
	}
	if sender.rejects, err = openRejects(options.Rejects, reader.inputs); err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, sender.rejects.close()) }()
	if reader.scratch, err = os.MkdirTemp("", "freshet-import-"); err != nil {
		return summary, err
	}
	sender.ledger = newLedger(reader.scratch)
	defer func() { err = errors.Join(err, sender.ledger.close(), os.RemoveAll(reader.scratch)) }()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reader.shaper.setKey(sender.keyPaths, sender.key)
	if (options.NewIDs || options.ID != "") && !sender.missing && !sender.stale && !options.Upsert {
		reader.earlier = &earlierRun{target: target, shaper: shaper{key: sender.key}}
	}
	go func() { reader.queue.finish(ctx, reader.readAll(ctx)) }()
	err = sender.drain(ctx, reader)
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted; the same command goes on from here without making duplicates")
	}
	return sender.summary, err
}
