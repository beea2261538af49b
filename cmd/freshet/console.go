package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/freshetdb/freshet/api/console"
	"github.com/freshetdb/freshet/api/console/worker"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/query/duckdb/tabular"
)

func newConsoleCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "console",
		Short: "Print a link that signs a browser in to the console",
		Long: fmt.Sprintf("Print a link that signs one browser in to the console, with the key that this command uses.\n"+
			"It works once, within %.0f minutes, and replaces that key's last link.", console.LinkLifetime.Minutes()),
		Example: "  freshet console\n  xdg-open \"$(freshet console)\"",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var link console.Link
			if err := call(command, http.MethodPost, console.LinkPath, nil, &link); err != nil {
				return err
			}
			_, err := fmt.Fprintln(command.OutOrStdout(), printable(strings.TrimRight(nodeURL(), "/")+link.Path))
			return err
		},
	}
}

// consoleAddress signs in only on a terminal. Other output is a log, whose readers must not get the node's key.
func consoleAddress(out io.Writer, running *node.Node) string {
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return consoleInvitation(running)
	}
	return running.URL + console.Path + "/ (`freshet console` prints a sign-in link)"
}

func consoleInvitation(running *node.Node) string {
	return fmt.Sprintf("%s (signs in once, within %.0f minutes)", running.ConsoleLink(), console.LinkLifetime.Minutes())
}

func newImportWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    worker.Command,
		Short:  "Read a file that was dropped on the console; only a node runs this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			worker.Confine()
			return worker.Serve(command.Context(), command.InOrStdin(), command.OutOrStdout(), tabular.Reader{MemoryBytes: worker.MemoryBytes / 2})
		},
	}
}
