package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/auth"
)

func newKeysCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "keys",
		Short:   "List, make, rotate and revoke keys",
		Long:    "List the keys, without their secrets. This and its subcommands need a master key.",
		Example: "  freshet keys",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var keys []auth.Key
			if err := call(command, http.MethodGet, "/keys", nil, &keys); err != nil {
				return err
			}
			printed := newTable(command.OutOrStdout(), []tableColumn{{name: "name"}, {name: "rights"}, {name: "database"}})
			for _, key := range keys {
				printed.add(key.Name, describeRights(key), cmp.Or(key.Database, "(all)"))
			}
			return printed.flush()
		},
	}
	command.AddCommand(
		newCreateKeyCommand(),
		newKeyAction("show", "Print a key's secret", http.MethodGet, ""),
		newKeyAction("rotate", "Give a key a new secret, and print it; the old one stops working", http.MethodPost, "/rotate"),
		newRevokeKeyCommand(),
	)
	return command
}

func describeRights(key auth.Key) string {
	switch {
	case key.IsMaster():
		return "master"
	case key.ReadOnly:
		return "read"
	}
	return "read and write"
}

func newCreateKeyCommand() *cobra.Command {
	var wanted auth.Key
	command := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a named key, and print its secret",
		Example: "  freshet keys create reports --read-only --database shop",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("database") && wanted.Database == "" {
				return misuse(errors.New("--database is empty: name one, or leave the flag out for a key to all"))
			}
			wanted.Name = args[0]
			return printSecret(command, http.MethodPost, "/keys", wanted)
		},
	}
	command.Flags().BoolVar(&wanted.ReadOnly, "read-only", false, "the key may read, query and follow feeds, but not write")
	command.Flags().StringVar(&wanted.Database, "database", "", "the one database that the key reaches")
	return command
}

func newKeyAction(verb, summary, method, suffix string) *cobra.Command {
	return &cobra.Command{
		Use:     verb + " NAME",
		Short:   summary,
		Example: "  freshet keys " + verb + " secondary",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return printSecret(command, method, "/keys/"+url.PathEscape(args[0])+suffix, nil)
		},
	}
}

func printSecret(command *cobra.Command, method, path string, body any) error {
	var key auth.Key
	if err := call(command, method, path, body, &key); err != nil {
		return err
	}
	_, err := fmt.Fprintln(command.OutOrStdout(), key.Secret)
	return err
}

func newRevokeKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME",
		Short:   "Remove a named key",
		Example: "  freshet keys revoke reports",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := call(command, http.MethodDelete, "/keys/"+url.PathEscape(args[0]), nil, nil); err != nil {
				return err
			}
			fmt.Fprintf(command.OutOrStdout(), "The key %s is revoked.\n", args[0])
			return nil
		},
	}
}
