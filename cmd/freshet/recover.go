package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/internal/shellword"
)

const recoveryWarning = `This node's log ends at entry %d, of %s. Recovery makes it a cluster of one:
  - Writes that only other members have are lost, acknowledged ones too, and leave the lake. So are changes of keys, and purges.
  - Writes that it has, and that were never acknowledged, take effect.
  - Feed tokens and etags are refused from now on, consumer groups must be reset, and time travel begins anew.
  - The other members can come back only on empty data folders. Stop any that still run.
If a majority can still be started, do that instead. Of several survivors, choose the one with the latest entry.
`

func newRecoverCommand() *cobra.Command {
	var confirmed bool
	command := &cobra.Command{
		Use:     "recover --data DIR",
		Short:   "Make a stopped survivor a cluster of one, after a majority is lost for good",
		Long:    "Recover keeps all that the node's log holds, and takes the lake back to that. It first says what may be lost, and asks.",
		Example: "  freshet cluster recover --data ./data",
		Args:    cobra.NoArgs,
	}
	command.Flags().BoolVar(&confirmed, "yes", false, "do not ask")
	return onStoppedNode(command, usualLake, func(config node.Config, _ []string) error {
		out := command.OutOrStdout()
		rewinds, err := node.Recover(command.Context(), config, func(survivor node.Survivor) error {
			fmt.Fprintf(out, recoveryWarning, survivor.Entry, survivor.Time.UTC().Format(time.RFC3339Nano))
			if survivor.NewLake {
				fmt.Fprintln(out, "The lake is empty, and will be built from the documents: its history is lost, and the archived rows that the feed no longer has.")
			}
			if confirmed {
				return nil
			}
			return askToRecover(command)
		})
		if err != nil {
			return err
		}
		for _, rewind := range rewinds {
			fmt.Fprintf(out, "%s was ahead of this node. What is lost can be read from its version %d, with another engine, before you start the node.\n",
				printable(rewind.Location), rewind.Version)
		}
		fmt.Fprintf(out, "Recovered. Next: freshet serve --data %s, without --join or --role, then join new nodes to it.\n", shellword.Quote(config.Data))
		return nil
	})
}

func askToRecover(command *cobra.Command) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("nothing has changed: add --yes to go ahead")
	}
	fmt.Fprint(command.OutOrStdout(), "Type yes to go ahead: ")
	answered := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n') // no answer is no
		answered <- strings.TrimSpace(answer)
	}()
	select {
	case answer := <-answered:
		if answer == "yes" {
			return nil
		}
	case <-command.Context().Done():
	}
	return errors.New("nothing has changed")
}
