package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal has asked for a clean stop, a second one ends the process. The pause is for
	// supervisors that send theirs to both the process and its group.
	context.AfterFunc(ctx, func() { time.AfterFunc(500*time.Millisecond, stop) })
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		printError(os.Stderr, "freshet: ", err)
		os.Exit(1)
	}
}

func printError(out io.Writer, prefix string, err error) {
	for line := range strings.SplitSeq(prefix+err.Error(), "\n") {
		fmt.Fprintln(out, printable(line))
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "freshet",
		Short: "A JSON document database whose changes flow by themselves into Delta Lake",
		Long: "Freshet stores JSON documents, answers SQL over them at once, and keeps a Delta Lake table of each container.\n\n" +
			"Client commands reach the node at FRESHET_URL with FRESHET_KEY. Without them they find your local node.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(
		newDemoCommand(),
		newServeCommand(),
		newImportCommand(),
		newExportCommand(),
		newSQLCommand(),
		newQueriesCommand(),
		newBudgetCommand(),
		newFeedCommand(),
		newGroupsCommand(),
		newSchemaCommand(),
		newStatusCommand(),
		newSparkSettingsCommand(),
		newFlushCommand(),
		newUndropCommand(),
		newPurgeCommand(),
		newBackupCommand(),
		newRestoreCommand(),
		newCheckCommand(),
		newClusterCommand(),
		newKeysCommand(),
		newVersionCommand(),
	)
	return root
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  freshet version",
		Args:    cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			fmt.Fprintf(command.OutOrStdout(), "freshet %s (%s, %s/%s)\n", version.Number, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
