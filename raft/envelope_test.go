package raft

import (
	"bytes"
	"slices"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
)

func FuzzEnvelope(f *testing.F) {
	f.Add(appendEnvelope(nil, batchID{}))
	f.Add(appendCommand(appendCommand(appendEnvelope(nil, batchID{7, 9}), nil), bytes.Repeat([]byte("x"), 200)))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second envelope
		if first.decode(data) != nil {
			return
		}
		encoded := appendEnvelope(nil, first.id)
		stampEnvelope(encoded, first.now)
		for _, command := range first.commands {
			encoded = appendCommand(encoded, command)
		}
		expect.NoError(t, second.decode(encoded))
		if first.now != second.now || first.id != second.id || !slices.EqualFunc(first.commands, second.commands, bytes.Equal) {
			t.Errorf("%+v became %+v", first, second)
		}
	})
}
