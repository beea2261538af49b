package main

import (
	"fmt"
	"net/http"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/wire"
)

func newFlushCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "flush [DB.CONTAINER]",
		Short: "Bring the lake up to date now",
		Long: "Return once the lake holds every write acknowledged so far, for one container or for all.\n" +
			"Only other engines need this: Freshet's own SQL is never behind.",
		Example: "  freshet flush shop.orders",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			var flushed wire.Flushed
			if len(args) == 1 {
				err = callContainer(command, args[0], http.MethodPost, "/flush", nil, &flushed)
			} else {
				err = call(command, http.MethodPost, "/flush", nil, &flushed)
			}
			if err != nil {
				return err
			}
			for _, c := range flushed.Containers {
				state := fmt.Sprintf("is at version %d in %s", c.LakeVersion, c.Location)
				if c.LakeVersion < 0 {
					state = "has had no write, and so has no table yet"
				}
				fmt.Fprintf(command.OutOrStdout(), "%s.%s %s\n", c.Database, c.Container, state)
			}
			return nil
		},
	}
}

func newUndropCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "undrop DB.CONTAINER",
		Short:   "Bring back a dropped container",
		Long:    "Bring back a dropped container with its documents, feed and table. `freshet status` lists those that are still kept.",
		Example: "  freshet undrop shop.orders",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := callContainer(command, args[0], http.MethodPost, "/undrop", nil, nil); err != nil {
				return err
			}
			fmt.Fprintf(command.OutOrStdout(), "%s is back.\n", args[0])
			return nil
		},
	}
}

func newPurgeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "purge DB.CONTAINER ID...",
		Short: "Erase every version of some documents, everywhere",
		Long: "Erase every version of the documents with these ids, under any partition key, from the store, the feed,\n" +
			"the replication log, caches and the lake. It cannot be undone, and the container's time travel starts anew.",
		Example: "  freshet purge shop.orders order-17 order-18",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			var purged wire.Purged
			if err := callContainer(command, args[0], http.MethodPost, "/purge", wire.PurgeRequest{IDs: args[1:]}, &purged); err != nil {
				return err
			}
			fmt.Fprintf(command.OutOrStdout(), "Purge done: no version of %s remains in %s (%s still live or archived).\n",
				english.Plural(len(args)-1, "id", ""), args[0], english.Plural(purged.Deleted, "document was", "documents were"))
			return nil
		},
	}
}
