package api

import (
	"context"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/activity"
	"github.com/freshetdb/freshet/query/budget"
)

const (
	budgetRecord = "budget"
	// scansInterval is how long other nodes may go without knowing of a query, and what a crash may leave uncounted.
	scansInterval    = 2 * time.Second
	lastScansTimeout = time.Second
)

// Queries lists this node's running and recent queries, newest first. A named key sees only its own.
func (s *Service) Queries(ctx context.Context) ([]activity.Record, error) {
	caller, err := s.queryCaller(ctx)
	if err != nil {
		return nil, err
	}
	return s.runner.Queries(caller), nil
}

// CancelQuery stops one of the queries that Queries lists.
func (s *Service) CancelQuery(ctx context.Context, id string) error {
	caller, err := s.queryCaller(ctx)
	if err != nil {
		return err
	}
	return s.runner.Cancel(caller, id)
}

// Budget describes the cluster's budgets and their use, to a key that sees all databases.
func (s *Service) Budget(ctx context.Context) (budget.Report, error) {
	if _, err := s.View(ctx); err != nil {
		return budget.Report{}, err
	}
	key, err := s.caller(ctx)
	if err == nil && key.Database != "" {
		err = errOtherDatabase(key)
	}
	if err != nil {
		return budget.Report{}, err
	}
	return s.meter.Report()
}

// ChangeBudget sets those of the limits that change has.
func (s *Service) ChangeBudget(ctx context.Context, change wire.BudgetChange) (budget.Report, error) {
	err := s.allowAdmin(ctx)
	if err == nil {
		err = updateRecord(ctx, s, budgetRecord, func(ledger *budget.Ledger) error {
			limits := &ledger.Limits
			for limit, bytes := range map[*int64]*int64{&limits.Query: change.Query, &limits.Day: change.Day, &limits.Week: change.Week, &limits.Month: change.Month} {
				if bytes != nil && *bytes < 0 {
					return fault.New(fault.Invalid, "a budget cannot be %d bytes: give a number above zero, or 0 for no limit", *bytes)
				} else if bytes != nil {
					*limit = *bytes
				}
			}
			return s.allowAdmin(ctx) // the barrier may have brought a rotation
		})
	}
	if err != nil {
		return budget.Report{}, err
	}
	return s.Budget(linearizable(ctx))
}

func (s *Service) newMeter() *budget.Meter {
	var record cachedRecord[budget.Ledger]
	return budget.NewMeter(func() (budget.Ledger, error) {
		ledger, err := record.read(s.store.View(), budgetRecord)
		if err != nil {
			return budget.Ledger{}, err
		}
		return *ledger, nil
	}, time.Now)
}

func (s *Service) publishScans(ctx context.Context) error {
	if unpublished, err := s.meter.Unpublished(); err != nil || !unpublished {
		return err
	}
	return updateRecord(ctx, s, budgetRecord, func(ledger *budget.Ledger) error {
		s.meter.Publish(ledger)
		return nil
	})
}

func (s *Service) publishLastScans() {
	ctx, cancel := context.WithTimeout(context.Background(), lastScansTimeout)
	defer cancel()
	if err := s.publishScans(ctx); err != nil {
		s.logger.Warn("the last queries will not count against the budget", "error", err)
	}
}
