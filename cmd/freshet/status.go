package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/wire"
)

func newStatusCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "status",
		Short:   "Show the node, its containers and how far the lake has come",
		Long:    "Show the node, its containers and how far the lake has come. The exit code is 3 if something needs a person.",
		Example: "  freshet status\n  freshet status --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var status wire.Status
			if err := call(command, http.MethodGet, "/status", nil, &status); err != nil {
				return err
			}
			var err error
			if asJSON {
				err = json.NewEncoder(command.OutOrStdout()).Encode(status)
			} else {
				err = printStatus(command.OutOrStdout(), status)
			}
			if err == nil && len(status.Problems) > 0 {
				return needsAttention(fmt.Errorf("the node has %s", english.Plural(len(status.Problems), "problem", "")))
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

func printStatus(out io.Writer, status wire.Status) error {
	fmt.Fprintf(out, "Freshet %s, node %s (%s)\nLake: %s\n\n", status.Version, status.Node, status.Role, status.Lake)
	if len(status.Containers) == 0 {
		fmt.Fprintln(out, "No containers yet: make one with `freshet import DB.CONTAINER FILE`.")
	} else if err := printContainers(out, status.Containers); err != nil {
		return err
	}
	var remarks []string
	for _, c := range status.Containers {
		remarks = append(remarks, describeWidenings(c)...)
	}
	for _, c := range status.Dropped {
		remarks = append(remarks, fmt.Sprintf("Dropped: `freshet undrop %s` brings it back until %s.",
			commandName(c.Database, c.Container), c.RecoverableUntil.Format(time.RFC3339)))
	}
	if status.Purges > 0 {
		remarks = append(remarks, english.Plural(status.Purges, "purge is", "purges are")+" not finished yet.")
	}
	for _, problem := range status.Problems {
		remarks = append(remarks, "Problem: "+problem)
	}
	if len(remarks) > 0 {
		fmt.Fprintln(out)
	}
	for _, remark := range remarks {
		fmt.Fprintln(out, printable(remark))
	}
	return nil
}

func describeWidenings(c wire.ContainerStatus) (remarks []string) {
	const shown = 3
	remark := func(what string) {
		remarks = append(remarks, fmt.Sprintf("Widened to text: %s.%s %s. See `freshet schema %s`.",
			c.Database, c.Container, what, commandName(c.Database, c.Container)))
	}
	for _, column := range c.WidenedToText[:min(shown, len(c.WidenedToText))] {
		remark(column.Path + ": " + column.Notes[len(column.Notes)-1].Text)
	}
	if more := len(c.WidenedToText) - shown; more > 0 {
		remark("has " + english.Plural(more, "more column", ""))
	}
	return remarks
}

func printContainers(out io.Writer, containers []wire.ContainerStatus) error {
	printed := newTable(out, []tableColumn{
		{name: "container"}, {name: "documents", numeric: true}, {name: "archived", numeric: true}, {name: "lake version", numeric: true},
		{name: "files", numeric: true}, {name: "size", numeric: true}, {name: "sync"},
	})
	for _, c := range containers {
		lakeVersion := "-"
		if c.LakeVersion >= 0 {
			lakeVersion = strconv.FormatInt(c.LakeVersion, 10)
		}
		printed.add(c.Database+"."+c.Container, strconv.FormatInt(c.Documents, 10), strconv.FormatInt(c.Archived, 10), lakeVersion,
			strconv.Itoa(c.LakeFiles), humanize.Bytes(uint64(c.LakeBytes)), describeSync(c))
	}
	return printed.flush()
}

func describeSync(c wire.ContainerStatus) string {
	if !c.Sync {
		return "off"
	}
	state := "current"
	if c.LagChanges > 0 {
		state = fmt.Sprintf("%s and %.1f s behind", english.Plural(int(c.LagChanges), "change", ""), c.LagSeconds)
	}
	if c.Cause != "" {
		state += ": " + c.Cause
	}
	return state
}
