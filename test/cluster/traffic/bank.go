package traffic

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/cluster/history"
	"github.com/freshetdb/freshet/test/suite"
)

const bank = "main"

type batchOperation struct {
	OperationType string          `json:"operationType"`
	ID            string          `json:"id"`
	IfMatch       string          `json:"ifMatch"`
	ResourceBody  history.Account `json:"resourceBody"`
}

// transfer reads two accounts, and rewrites both unless either has changed.
func (tr *Traffic) transfer(w *wanderer) {
	documents := restclient.ContainerPath(history.Database, history.Accounts) + "/docs"
	header := suite.Header(wire.HeaderPartitionKey, `["`+bank+`"]`)
	transfer, amount := history.Transfer{Name: fmt.Sprint("t", tr.names.Add(1))}, 1+w.IntN(100)
	var batch []batchOperation
	for _, id := range w.Perm(history.AccountCount)[:2] {
		var read struct {
			history.Account
			ETag string `json:"_etag"`
		}
		if _, outcome := tr.request(w, func(ctx context.Context) error {
			return call(ctx, w.node, http.MethodGet, fmt.Sprint(documents, "/", id), header, nil, &read)
		}); outcome != history.Done {
			return
		}
		read.Balance, read.Value, amount = read.Balance+amount, transfer.Name, -amount
		batch = append(batch, batchOperation{"Replace", read.ID, read.ETag, read.Account})
	}
	header.Set(wire.HeaderIsBatch, "true")
	transfer.Span, transfer.Outcome = tr.request(w, func(ctx context.Context) error {
		var results []struct{ StatusCode int }
		if err := call(ctx, w.node, http.MethodPost, documents, header, batch, &results); err != nil {
			return err
		}
		for _, result := range results {
			if kind := wire.Kind(result.StatusCode); result.StatusCode != http.StatusOK && kind != fault.Aborted {
				return fault.New(kind, "an operation of a batch answered %d", result.StatusCode)
			}
		}
		return nil
	})
	tr.record(func(h *history.History) { h.Transfers = append(h.Transfers, transfer) })
	if transfer.Outcome == history.Done {
		tr.latestTransfer.Store(int64(transfer.Call))
	}
}

func (tr *Traffic) audit(w *wanderer) {
	const statement = `SELECT {'id': id, 'bank': bank, 'balance': balance, 'value': value} FROM ` + history.Database + "." + history.Accounts
	var accounts []history.Account
	span, outcome := tr.request(w, func(ctx context.Context) error {
		rows, err := w.node.SQL(ctx, wire.SQLRequest{SQL: statement})
		if err != nil {
			return err
		}
		defer rows.Close()
		for row, err := range rows.All() {
			if err != nil {
				return err
			}
			var account history.Account
			if err := json.Unmarshal(row[0], &account); err != nil {
				return fault.New(fault.Internal, "SQL gave the row %s: %v", row, err)
			}
			accounts = append(accounts, account)
		}
		return nil
	})
	if outcome == history.Done {
		tr.record(func(h *history.History) { h.Audits = append(h.Audits, history.Audit{Span: span, Accounts: accounts}) })
		tr.latestAudit.Store(int64(span.Call))
	}
}
