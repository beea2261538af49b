package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/backup"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/internal/shellword"
)

func newBackupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup DIR",
		Short: "Copy a running cluster into a new folder",
		Long: "Backup copies the documents, their feeds, the lake's current rows and the keys, all as of one moment, while writes go on.\n" +
			"It works through any node, and needs a master key.",
		Example: "  freshet backup /backups/$(date +%F)",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			client, err := connect()
			if err != nil {
				return err
			}
			manifest, err := backup.Receive(args[0], func() (io.ReadCloser, string, error) {
				return client.Backup(command.Context())
			})
			if err == nil {
				fmt.Fprintf(command.OutOrStdout(), "Backed up %s to %s. It holds the cluster's keys: keep it private.\n",
					humanize.IBytes(uint64(manifest.Size())), args[0])
			}
			return err
		},
	}
}

// onStoppedNode gives a command the flags --data and --lake, and has it run with them.
func onStoppedNode(command *cobra.Command, lakeUsage string, run func(config node.Config, args []string) error) *cobra.Command {
	config := node.Config{OpenLakeURL: openObjectStore}
	command.Flags().StringVar(&config.Data, "data", "", "the data `folder` (default: FRESHET_DATA)")
	command.Flags().StringVar(&config.Lake, "lake", "", lakeUsage)
	command.RunE = func(_ *cobra.Command, args []string) error {
		config.Data, config.Lake = cmp.Or(config.Data, os.Getenv("FRESHET_DATA")), cmp.Or(config.Lake, os.Getenv("FRESHET_LAKE"))
		if config.Data == "" {
			return misuse(errors.New("name the data folder with --data DIR, or set FRESHET_DATA"))
		}
		return run(config, args)
	}
	return command
}

const usualLake = "the lake's `location` (default: FRESHET_LAKE, or the one that the node last used)"

func newRestoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "restore BACKUP --data DIR",
		Short:   "Make a new cluster of one node from a backup",
		Long:    "Restore verifies a backup, and fills an empty data folder and an empty lake from it. Older feed tokens and etags are then refused.",
		Example: "  freshet restore /backups/2027-01-31 --data ./data --lake s3://bucket/new-lake",
		Args:    cobra.ExactArgs(1),
	}
	return onStoppedNode(command, "an empty `location` for the lake (default: FRESHET_LAKE, or DIR/lake)", func(config node.Config, args []string) error {
		manifest, err := node.Restore(command.Context(), args[0], config)
		if err == nil {
			fmt.Fprintf(command.OutOrStdout(), "Restored the backup of %s. The keys are those of that time; "+
				"to set another primary key, start the node with FRESHET_KEY.\nNext: freshet serve --data %s\n",
				manifest.Time.Format(time.RFC3339), shellword.Quote(config.Data))
		}
		return err
	})
}

func newCheckCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check --data DIR",
		Short: "Verify the files of a stopped node",
		Long: "Check verifies the checksums of the Raft log, the index, the feeds and the lake, and that they agree.\n" +
			"It repairs nothing. If it finds damage, it names the place and the exit code is 3.",
		Example: "  freshet check --data ./data",
		Args:    cobra.NoArgs,
	}
	return onStoppedNode(command, usualLake, func(config node.Config, _ []string) error {
		checked, err := node.Check(command.Context(), config)
		for _, remark := range checked.Remarks {
			fmt.Fprintln(command.OutOrStdout(), printable(remark))
		}
		if err == nil {
			fmt.Fprintf(command.OutOrStdout(), "No damage found. Containers: %d, documents: %d, archived rows: %d.\n",
				checked.Containers, checked.Documents, checked.Archived)
		} else if checked.Examined && command.Context().Err() == nil {
			return needsAttention(err)
		}
		return err
	})
}
