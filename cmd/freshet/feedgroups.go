package main

import (
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
)

func newGroupsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "groups DB.CONTAINER",
		Short:   "List, reset and delete a container's consumer groups",
		Long:    "List a container's consumer groups and their lag. `freshet feed --group` makes one; sys.feed_groups shows all.",
		Example: "  freshet groups shop.orders",
		Args:    cobra.ExactArgs(1),
		RunE:    listGroups,
	}
	command.AddCommand(newResetGroupCommand(), &cobra.Command{
		Use:     "delete DB.CONTAINER GROUP",
		Short:   "Forget a group, and stop its members",
		Example: "  freshet groups delete shop.orders billing",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			return callContainer(command, args[0], http.MethodDelete, restclient.GroupPath(args[1]), nil, nil)
		},
	})
	return command
}

func listGroups(command *cobra.Command, args []string) error {
	var listed wire.Groups
	if err := callContainer(command, args[0], http.MethodGet, "/groups", nil, &listed); err != nil {
		return err
	}
	printed := newTable(command.OutOrStdout(), []tableColumn{
		{name: "group"}, {name: "members", numeric: true}, {name: "position", numeric: true}, {name: "behind", numeric: true}, {name: "lag"},
	})
	for _, g := range listed.Groups {
		lag := time.Duration(g.LagSeconds * float64(time.Second)).Round(time.Second).String()
		if g.OutOfRetention {
			lag = "out of retention: reset it"
		}
		printed.add(g.Name, strconv.Itoa(g.Members), strconv.FormatUint(g.Position, 10), strconv.FormatUint(g.LagChanges, 10), lag)
	}
	return printed.flush()
}

func newResetGroupCommand() *cobra.Command {
	var reset wire.GroupReset
	command := &cobra.Command{
		Use:     "reset DB.CONTAINER GROUP",
		Short:   "Move a group to another place in the feed",
		Long:    "Move a group to another place in the feed. Its members lose their shares, and go on from there when they join again.",
		Example: "  freshet groups reset shop.orders billing --from now",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			return callContainer(command, args[0], http.MethodPost, restclient.GroupPath(args[1])+"/reset", reset, nil)
		},
	}
	command.Flags().StringVar(&reset.From, "from", wire.FromBeginning, fromUsage)
	return command
}
