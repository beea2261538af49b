package requests

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

const start = 1_800_000_000_000_000

func apply(t *testing.T, table *Table, id ID, now int64, result string) {
	t.Helper()
	if got, err := table.Recall(id, now); got != "" || err != nil {
		t.Fatalf("%+v is not new: %q, %v", id, got, err)
	}
	table.Remember(id, result)
}

func TestOnlyUnansweredResultsAreKept(t *testing.T) {
	table := new(Table)
	for seq := uint64(1); seq <= 1000; seq++ {
		apply(t, table, ID{Seq: seq, Oldest: max(seq, 10) - 9}, start, "r")
	}
	if want := clientBytes + 10*(resultBytes+1); table.bytes != want {
		t.Errorf("the table weighs %d; want %d", table.bytes, want)
	}
	decoded, err := Decode(table.Encode())
	if err != nil || decoded.bytes != table.bytes || !bytes.Equal(decoded.Encode(), table.Encode()) {
		t.Fatalf("the table changed in encoding: %v", err)
	}
	if got, err := decoded.Recall(ID{Seq: 991, Age: time.Second}, start); got != "r" || err != nil {
		t.Errorf("a retry: %q, %v", got, err)
	}
	if _, err := decoded.Recall(ID{Seq: 990}, start); !errors.Is(err, fault.Conflict) {
		t.Errorf("a late copy: %v", err)
	}
	apply(t, decoded, ID{Seq: 1 << 60, Oldest: 1 << 60}, start, "r")
	if want := clientBytes + resultBytes + 1; decoded.bytes != want {
		t.Errorf("after a jump the table weighs %d; want %d", decoded.bytes, want)
	}
}

func TestRetryOfAForgottenRequestIsRefused(t *testing.T) {
	table, later := new(Table), start+2*time.Hour.Microseconds()
	apply(t, table, ID{Seq: 1}, start, "r")
	if _, err := table.Recall(ID{Seq: 1, Age: 2 * time.Hour}, later); !errors.Is(err, fault.OutcomeUnknown) {
		t.Errorf("got %v", err)
	}
	apply(t, table, ID{Seq: 2, Age: time.Second}, later, "r")
}

func TestSizeIsBounded(t *testing.T) {
	table, result := new(Table), strings.Repeat("r", 4000)
	for i := range uint64(10_000) {
		id := ID{Seq: 1}
		binary.LittleEndian.PutUint64(id.Client[:], i)
		apply(t, table, id, start, result)
	}
	if size := len(table.Encode()); size > maxBytes+2*len(result) {
		t.Errorf("the table takes %d bytes", size)
	}
	if _, err := table.Recall(ID{Seq: 1, Age: time.Second}, start); !errors.Is(err, fault.OutcomeUnknown) {
		t.Errorf("a retry by the first client: %v", err)
	}
}
