package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/wire"
)

func newSchemaCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "schema DB.CONTAINER",
		Short:   "Show or steer a container's columns",
		Long:    "Print a container's columns as a tree, with the reason for each widening, suffix and collapse.",
		Example: "  freshet schema shop.orders",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			var described wire.Schema
			if err := callContainer(command, args[0], http.MethodGet, "/schema", nil, &described); err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(command.OutOrStdout()).Encode(described)
			}
			return printSchema(command.OutOrStdout(), described)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	command.AddCommand(
		newSchemaAction(wire.ActionPin, "PATH TYPE", "Fix a path's type; values that do not fit are listed in sys.misfits", "/items/[]/price 'decimal(18,2)'"),
		newSchemaAction(wire.ActionUnpin, "PATH", "Let the documents decide a path's type again", "/items/[]/price"),
		newSchemaAction(wire.ActionExclude, "PATH", "Leave a path out of the columns; it stays in the documents", "/note"),
		newSchemaAction(wire.ActionInclude, "PATH", "Give an excluded path its columns back", "/note"),
		newSchemaAction(wire.ActionInfer, "", "Infer the types again from the live documents", ""),
	)
	return command
}

func newSchemaAction(action wire.SchemaAction, operands, summary, example string) *cobra.Command {
	return &cobra.Command{
		Use:     strings.TrimSpace(fmt.Sprintf("%s DB.CONTAINER %s", action, operands)),
		Short:   summary,
		Example: strings.TrimRight(fmt.Sprintf("  freshet schema %s shop.orders %s", action, example), " "),
		Args:    cobra.ExactArgs(1 + len(strings.Fields(operands))),
		RunE: func(command *cobra.Command, args []string) error {
			args = append(args, "", "")
			change := wire.SchemaChange{Action: action, Path: args[1], Type: args[2]}
			if err := callContainer(command, args[0], http.MethodPost, "/schema", change, nil); err != nil {
				return err
			}
			fmt.Fprintf(command.OutOrStdout(), "Done: SQL has the new columns of %s now, and the lake follows in the background.\n", args[0])
			return nil
		},
	}
}

func printSchema(out io.Writer, described wire.Schema) error {
	printed := newTable(out, []tableColumn{{name: "column"}, {name: "type"}, {name: "path"}, {name: "notes"}})
	for _, column := range described.Columns {
		depth := len(column.Names) - 1
		notes := columnNotes(column)
		printed.add(strings.Repeat("  ", depth)+column.Names[depth], column.Type, column.Path, notes[0])
		for _, note := range notes[1:] {
			printed.add("", "", "", note)
		}
	}
	return printed.flush()
}

// columnNotes returns at least one line.
func columnNotes(column wire.SchemaColumn) []string {
	var notes []string
	switch {
	case column.Excluded:
		notes = append(notes, "excluded")
	case column.Misfits > 0:
		notes = append(notes, "pinned; "+english.Plural(int(column.Misfits), "value does", "values do")+" not fit: see sys.misfits")
	case column.Pinned:
		notes = append(notes, "pinned")
	}
	for _, note := range column.Notes {
		notes = append(notes, note.Text)
	}
	if len(notes) == 0 {
		return []string{""}
	}
	return notes
}
