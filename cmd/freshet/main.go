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
	if err := execute(ctx, newRootCommand()); err != nil {
		printError(os.Stderr, "freshet: ", err)
		os.Exit(exitCode(err))
	}
}

// execute runs the chosen command. An error from before its start is one of the command line.
func execute(ctx context.Context, root *cobra.Command) error {
	started := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := command.ValidateFlagGroups()
		started = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		return misuse(fmt.Errorf("%s\nUsage: %s. See `%s --help`", strings.TrimSpace(err.Error()), usageLine(command), command.CommandPath()))
	}
	return err
}

func usageLine(command *cobra.Command) string {
	if !command.Runnable() {
		return command.CommandPath() + " COMMAND"
	}
	return command.UseLine()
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
			"Client commands reach the node at FRESHET_URL with FRESHET_KEY. Without them they find your local node.\n\n" + exitCodesHelp,
		Example: "  freshet demo\n  freshet serve --data ./data\n  freshet import shop.orders orders.json\n" +
			"  freshet sql 'SELECT count(*) FROM shop.orders'",
		Version:       version.Number,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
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
		newConsoleCommand(),
		newImportWorkerCommand(),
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
	addCompletion(root)
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  freshet help schema pin"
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
