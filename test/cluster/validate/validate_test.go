package validate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/test/cluster/history"
)

// sound returns a short history that keeps every promise: two writes and a read, and a transfer and a query.
func sound() *history.History {
	change := func(seq int, id string, document any) wire.FeedChange {
		encoded, _ := json.Marshal(document)
		return wire.FeedChange{Seq: uint64(seq), ID: id, Document: encoded}
	}
	registers := []wire.FeedChange{change(1, "k", history.Register{ID: "k", Value: "a"}), change(2, "k", history.Register{ID: "k", Value: "b"})}
	var accounts []wire.FeedChange
	add := func(batch ...history.Account) {
		for i, account := range batch {
			accounts = append(accounts, change(len(accounts)+1, account.ID, account))
			accounts[len(accounts)-1].TxnContinues = i < len(batch)-1
		}
	}
	bank := openingBank()
	add(bank...)
	bank[0].Balance, bank[0].Value = history.OpeningBalance-5, "t"
	bank[1].Balance, bank[1].Value = history.OpeningBalance+5, "t"
	add(bank[:2]...)
	return &history.History{
		Operations: []history.Operation{
			{Span: history.Span{Call: 1, Return: 2}, Kind: history.Create, Key: "k", Value: "a", Outcome: history.Done},
			{Span: history.Span{Call: 3, Return: 4}, Kind: history.Swap, Key: "k", Value: "b", Expected: "a", Outcome: history.Done},
			{Span: history.Span{Call: 5, Return: 6}, Kind: history.Read, Key: "k", Value: "b", Outcome: history.Done},
		},
		Transfers: []history.Transfer{{Span: history.Span{Call: 1, Return: 2}, Name: "t", Outcome: history.Done}},
		Audits:    []history.Audit{{Span: history.Span{Call: 3, Return: 4}, Accounts: bank}},
		Feeds:     map[string][][]wire.FeedChange{history.Registers: {registers, slices.Clone(registers)}, history.Accounts: {accounts}},
	}
}

func openingBank() (bank []history.Account) {
	for i := range history.AccountCount {
		bank = append(bank, history.Account{ID: fmt.Sprint(i), Balance: history.OpeningBalance})
	}
	return bank
}

func TestEachBrokenPromiseIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*history.History)
		want  error
	}{
		"nothing":         {func(*history.History) {}, nil},
		"a late write":    {func(h *history.History) { h.Operations[1].Outcome, h.Operations[2].Value = history.Unknown, "a" }, nil},
		"a short feed":    {func(h *history.History) { h.Feeds[history.Registers][1] = nil }, ErrDiverged},
		"a lost write":    {func(h *history.History) { h.Operations[0].Value = "c" }, ErrLost},
		"a false no":      {func(h *history.History) { h.Transfers[0].Outcome = history.Refused }, ErrPhantom},
		"a stale read":    {func(h *history.History) { h.Operations[2].Value = "a" }, ErrLinearizable},
		"a blind swap":    {func(h *history.History) { h.Operations[1].Expected = "c" }, ErrLinearizable},
		"a stale query":   {func(h *history.History) { h.Audits[0].Accounts = openingBank() }, ErrStaleSQL},
		"half a transfer": {func(h *history.History) { h.Audits[0].Accounts[1] = openingBank()[1] }, ErrTornSQL},
	} {
		h := sound()
		c.spoil(h)
		if err := errors.Join(Replicas(h), Commits(h), Linearizable(h), Audits(h)); !errors.Is(err, c.want) {
			t.Errorf("with %s: got %v, want %v", name, err, c.want)
		}
	}
}
