package main

import (
	"context"
	"io"
	"runtime"
	"time"

	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/bench/measure"
)

const (
	regularKeys = 20
	sparseKeys  = 5000
	shredRows   = 50_000 // in one file
)

func (s *suite) shred(ctx context.Context) ([]measure.Row, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	nested := s.orders.first(shredRows)
	contest := s.reading()
	contest.Length /= 2
	rows, err := contest.Compare(ctx, s.wants, []measure.Comparison{
		{
			Row:  measure.Row{Name: "shred", Work: "From JSON to Parquet on one core", Unit: "documents/s"},
			Ours: shredding("Freshet", nested), Peers: []measure.Contestant{parsing(nested)},
		}, {
			Row:   measure.Row{Name: "shred-sparse", Work: "Shredding documents with 20 of 5,000 keys", Unit: "documents/s", Target: 1.0 / 3},
			Ours:  shredding("Freshet, sparse", generateFlat(nested.size(), sparseKeys)),
			Peers: []measure.Contestant{shredding("regular documents", generateFlat(nested.size(), regularKeys))},
		},
	})
	if len(rows) > 0 && rows[0].Name == "shred" {
		// Either suffices: half of the parser's rate, or 150,000 a second.
		rows[0].Target = min(0.5, 150_000/rows[0].Peer.Median)
	}
	return rows, err
}

// passes repeats a pass over some documents, and gives documents a second.
func passes(name string, documents *corpus, pass func() error) measure.Contestant {
	load := measure.Load{Callers: 1, Operation: func(context.Context, int) error { return pass() }}
	return measure.Contestant{Name: name, Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
		sample, err := load.Run(ctx, length)
		return measure.Sample{Value: sample.Value * float64(documents.size())}, err
	}}
}

func parsing(documents *corpus) measure.Contestant {
	var parser fastjson.Parser
	return passes("fastjson, parsing alone", documents, func() error {
		for n := range documents.size() {
			if _, err := parser.ParseBytes(documents.document(n)); err != nil {
				return err
			}
		}
		return nil
	})
}

// shredding does what the sync does: it folds all documents into the schema, and then writes them to a file.
func shredding(name string, documents *corpus) measure.Contestant {
	rows, state := make([]shred.Row, documents.size()), schema.NewState()
	for n := range rows {
		id, document := documents.entry(n)
		rows[n] = shred.Row{Seq: uint64(n + 1), Time: time.Now().UnixMicro(), ID: []byte(id), Doc: document}
	}
	return passes(name, documents, func() error {
		for _, row := range rows {
			if err := state.Observe(row.Seq, row.ID, row.Doc); err != nil {
				return err
			}
		}
		writer := shred.NewWriter(io.Discard, state.Layout(), shred.Options{Purpose: shred.ForSync})
		for _, row := range rows {
			if err := writer.Write(row); err != nil {
				return err
			}
		}
		return writer.Close()
	})
}
