package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/test/cluster/history"
)

// Audits checks that each query saw the bank as some transaction left it, with all its money, and no earlier than
// any transfer or query that had been answered before it began.
func Audits(h *history.History) error {
	seqOfState, seqOfTransfer := map[string]uint64{}, map[string]uint64{}
	var bank []history.Account
	for _, change := range h.Feeds[history.Accounts][0] {
		account := decode[history.Account](change.Document)
		bank = append(slices.DeleteFunc(bank, func(a history.Account) bool { return a.ID == account.ID }), account)
		if !change.TxnContinues {
			seqOfState[describe(bank)], seqOfTransfer[account.Value] = change.Seq, change.Seq
		}
	}
	type answer struct {
		history.Span
		seq uint64
	}
	var answers []answer
	for _, transfer := range h.Transfers {
		if transfer.Outcome == history.Done {
			answers = append(answers, answer{transfer.Span, seqOfTransfer[transfer.Name]})
		}
	}
	var audits []answer
	for _, audit := range h.Audits {
		if len(audit.Accounts) == 0 {
			return fmt.Errorf("%w: the query at %v saw no accounts, which were opened before any query", ErrStaleSQL, audit.Call)
		}
		total := 0
		for _, account := range audit.Accounts {
			total += account.Balance
		}
		seq, existed := seqOfState[describe(audit.Accounts)]
		if !existed || total != history.AccountCount*history.OpeningBalance {
			return fmt.Errorf("%w: a total of %d in %+v", ErrTornSQL, total, audit)
		}
		audits = append(audits, answer{audit.Span, seq})
	}
	answers = append(answers, audits...)
	slices.SortFunc(answers, func(a, b answer) int { return cmp.Compare(a.Return, b.Return) })
	slices.SortFunc(audits, func(a, b answer) int { return cmp.Compare(a.Call, b.Call) })
	var owed uint64
	for _, audit := range audits {
		for ; len(answers) > 0 && answers[0].Return < audit.Call; answers = answers[1:] {
			owed = max(owed, answers[0].seq)
		}
		if audit.seq < owed {
			return fmt.Errorf("%w: the query at %v saw up to change %d, and %d was known by then", ErrStaleSQL, audit.Call, audit.seq, owed)
		}
	}
	return nil
}

func describe(accounts []history.Account) string {
	return fmt.Sprint(slices.SortedFunc(slices.Values(accounts), func(a, b history.Account) int { return strings.Compare(a.ID, b.ID) }))
}
