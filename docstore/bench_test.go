package docstore_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
)

// BenchmarkUpsert encodes and applies 1 KB documents with a million random ids, 64 to an entry, with checkpoints.
func BenchmarkUpsert(b *testing.B) {
	n := newNode(b, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	rest := strings.Repeat(`,"item":{"sku":"ABCD-1234-EFGH","quantity":3,"price":19.99,"note":"leave it at the back door"}`, 10)
	random, entry := rand.New(rand.NewPCG(1, 1)), n.AppliedIndex()
	var (
		commands [][]byte
		body     []byte
	)
	b.ReportAllocs()
	for seq := uint64(1); b.Loop(); seq++ {
		body = fmt.Appendf(body[:0], `{"id":"order-%07d"%s}`, random.IntN(1_000_000), rest)
		command, err := docstore.WriteCommand(c, docstore.Write{
			Operations: []docstore.Operation{{Kind: docstore.Upsert, Body: body}},
			Request:    docstore.RequestID{Seq: seq, Oldest: seq - uint64(len(commands))},
			OmitBodies: true,
		})
		if err != nil {
			b.Fatal(err)
		}
		if commands = append(commands, command); len(commands) == 64 {
			entry++
			expect.NoError(b, n.Apply(entry, start, commands)[0].(*docstore.Outcome).FirstError())
			commands = commands[:0]
		}
	}
}
