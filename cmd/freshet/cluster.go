package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/wire"
)

func newClusterCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "cluster",
		Short:   "List or change the cluster's members",
		Long:    "List the members with their role, version, and lag in log entries.",
		Example: "  freshet cluster",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			var cluster wire.Cluster
			if err := call(command, http.MethodGet, "/cluster", nil, &cluster); err != nil {
				return err
			}
			if asJSON {
				err = json.NewEncoder(command.OutOrStdout()).Encode(cluster)
			} else {
				err = printCluster(command.OutOrStdout(), cluster)
			}
			if err == nil && cluster.Problem != "" {
				return needsAttention(errors.New("this is one node's own list: " + cluster.Problem))
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	command.AddCommand(newRemoveMemberCommand(), newTransferCommand(), newRecoverCommand())
	return command
}

func printCluster(out io.Writer, cluster wire.Cluster) error {
	printed := newTable(out, []tableColumn{{name: "id"}, {name: "role"}, {name: "lag", numeric: true}, {name: "version"}, {name: "url"}, {name: "raft"}})
	for _, member := range cluster.Members {
		role, lag := member.Role, strconv.FormatUint(member.Lag, 10)
		if member.Silent {
			role += " (no answer)"
		}
		if cluster.Problem != "" {
			lag = "?"
		}
		printed.add(member.ID, role, lag, member.Version, member.URL, member.RaftAddress)
	}
	return printed.flush()
}

func newRemoveMemberCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove ID",
		Short:   "Take a member out of the cluster",
		Example: "  freshet cluster remove 3f9c2a7e51b04d68",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			var status wire.Status
			if err := call(command, http.MethodGet, "/status", nil, &status); err != nil {
				return err
			}
			if err := call(command, http.MethodDelete, "/members/"+url.PathEscape(args[0]), nil, nil); err != nil {
				return err
			}
			advice := "Stop it, and delete its data folder."
			if slices.ContainsFunc(status.Members, func(m wire.Member) bool { return m.ID == args[0] && m.HoldsLake }) {
				advice = "Stop it, but KEEP " + status.Lake + ": the cluster's lake is in its data folder."
			}
			fmt.Fprintf(command.OutOrStdout(), "%s is no longer a member. %s\n", args[0], advice)
			return nil
		},
	}
}

func newTransferCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "transfer [ID]",
		Short:   "Hand leadership to a voter, or to the one that is best placed",
		Example: "  freshet cluster transfer 3f9c2a7e51b04d68",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := call(command, http.MethodPut, "/leader", wire.LeaderChoice{ID: append(args, "")[0]}, nil); err != nil {
				return err
			}
			fmt.Fprintln(command.OutOrStdout(), "Leadership is handed over.")
			return nil
		},
	}
}
