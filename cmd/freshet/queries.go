package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/query/activity"
)

func newQueriesCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:     "queries",
		Short:   "List a node's SQL queries, and cancel one",
		Long:    "List the queries that are running or queued on the node. A named key sees only its own. The view sys.queries has more.",
		Example: "  freshet queries --all",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var queries []activity.Record
			if err := call(command, http.MethodGet, "/queries", nil, &queries); err != nil {
				return err
			}
			printed := newTable(command.OutOrStdout(), []tableColumn{
				{name: "id"}, {name: "state"}, {name: "key"}, {name: "time"}, {name: "rows"}, {name: "processed"}, {name: "sql"},
			})
			for _, q := range queries {
				if all || q.State == activity.Running || q.State == activity.Queued {
					printed.add(q.ID, q.State, q.Key, (time.Duration(q.ElapsedMs) * time.Millisecond).String(), strconv.FormatInt(q.Rows, 10),
						decimalSize(q.BytesProcessed), runewidth.Truncate(strings.Join(strings.Fields(q.SQL), " "), 60, "…"))
				}
			}
			return printed.flush()
		},
	}
	command.Flags().BoolVar(&all, "all", false, "list the recent queries too")
	command.AddCommand(&cobra.Command{
		Use:     "cancel ID",
		Short:   "Stop a query",
		Example: "  freshet queries cancel 9f2c41d07be35a68",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := call(command, http.MethodDelete, "/queries/"+url.PathEscape(args[0]), nil, nil); err != nil {
				return err
			}
			fmt.Fprintf(command.OutOrStdout(), "The query %s is cancelled.\n", args[0])
			return nil
		},
	})
	return command
}
