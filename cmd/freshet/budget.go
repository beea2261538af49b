package main

import (
	"net/http"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/query/budget"
)

func newBudgetCommand() *cobra.Command {
	var change wire.BudgetChange
	command := &cobra.Command{
		Use:   "budget",
		Short: "Show or set the limits on the bytes that SQL processes",
		Long: "Show the cluster's limits on the bytes that SQL queries process, and their use. A flag sets one limit, or lifts it\n" +
			"with 0, and needs a master key. Days, weeks from Monday, and months are those of UTC.",
		Example: "  freshet budget\n  freshet budget --query 10GB --month 5TB\n  freshet budget --query 0",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			method, body := http.MethodGet, any(nil)
			if change != (wire.BudgetChange{}) {
				method, body = http.MethodPatch, change
			}
			var report budget.Report
			if err := call(command, method, "/budget", body, &report); err != nil {
				return err
			}
			printed := newTable(command.OutOrStdout(), []tableColumn{{name: "period"}, {name: "limit"}, {name: "used"}, {name: "until"}})
			printed.add("query", describeLimit(report.Limits.Query), "", "")
			for _, use := range report.Periods {
				printed.add(use.Period, describeLimit(use.Limit), decimalSize(use.Bytes), use.Until.Format(time.RFC3339))
			}
			return printed.flush()
		},
	}
	for period, limit := range map[string]**int64{"query": &change.Query, "day": &change.Day, "week": &change.Week, "month": &change.Month} {
		command.Flags().Func(period, "the `size` that one "+period+" may have, or 0 for no limit", func(text string) error {
			*limit = new(int64)
			return (*anySize)(*limit).Set(text)
		})
	}
	return command
}

func decimalSize(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

func describeLimit(bytes int64) string {
	if bytes == 0 {
		return "none"
	}
	return decimalSize(bytes)
}
