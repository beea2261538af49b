package main

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/query/activity"
)

// addCompletion adds the command that prints the shells' scripts, and completes operands and flags.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	scripts, _, _ := root.Find([]string{"completion"})
	scripts.Example = "  source <(freshet completion bash)"
	// Cobra checks the operands only of a command that can run, and would print the help as an unknown shell's script.
	scripts.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	for _, shell := range scripts.Commands() {
		shell.Example = "  freshet completion " + shell.Name() + " > freshet." + shell.Name()
	}
	visitCommands(root, func(command *cobra.Command) {
		if command.Runnable() && command.ValidArgsFunction == nil {
			command.ValidArgsFunction = completeOperand
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			_ = command.RegisterFlagCompletionFunc(flag.Name, flagCompletion(command, flag)) // each flag is visited once
		})
	})
}

func flagCompletion(command *cobra.Command, flag *pflag.Flag) cobra.CompletionFunc {
	choices := map[string][]string{
		"sql format":     {"table", "json", "csv"},
		"sql engine":     {"embedded", "spark"},
		"import format":  {"json", "csv", "parquet"},
		"import decimal": {"comma", "point"},
		"import dates":   {"dmy", "mdy"},
		"serve role":     {wire.RoleVoter, wire.RoleAnalytics},
		"feed from":      {wire.FromBeginning, wire.FromNow, wire.FromSnapshot},
		"reset from":     {wire.FromBeginning, wire.FromNow, wire.FromSnapshot},
	}[command.Name()+" "+flag.Name]
	switch placeholder, _ := pflag.UnquoteUsage(flag); {
	case flag.Name == "group":
		return fromNode(groupNames)
	case flag.Name == "database":
		return fromNode(databaseNames)
	case placeholder == "folder", placeholder == "location":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case strings.EqualFold(placeholder, "file"):
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// completeOperand goes by what the command's usage line calls the operand.
func completeOperand(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	operands, _, _ := strings.Cut(command.Use, " --")
	var operand string
	if names := strings.Fields(operands)[1:]; len(args) < len(names) || strings.Contains(operands, "...") {
		operand = strings.Trim(names[min(len(args), len(names)-1)], "[].")
	}
	var list lister
	switch parent := command.Parent().Name(); {
	case operand == "FILE":
		return nil, cobra.ShellCompDirectiveDefault
	case operand == "DIR", operand == "BACKUP":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case operand == "DB.CONTAINER":
		list = containerNames
	case operand == "GROUP":
		list = groupNames
	case operand == "PATH":
		list = columnPaths
	case operand == "NAME" && parent == "keys" && command.Name() != "create":
		list = keyNames
	case operand == "ID" && parent == "cluster":
		list = memberIDs
	case operand == "ID" && parent == "queries":
		list = queryIDs
	default:
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return fromNode(list)(command, args, typed)
}

// lister asks the node for what may follow the operands so far.
type lister func(command *cobra.Command, args []string) ([]string, error)

func fromNode(list lister) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
		defer cancel()
		command.SetContext(ctx)
		names, _ := list(command, args) // with no node to ask, there is nothing to offer
		// A property's name may hold a line break, and the shell reads a line for each choice.
		return slices.DeleteFunc(names, func(name string) bool { return printable(name) != name }), cobra.ShellCompDirectiveNoFileComp
	}
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

func containerNames(command *cobra.Command, _ []string) ([]string, error) {
	var status wire.Status
	err := call(command, http.MethodGet, "/status", nil, &status)
	if command.Name() == "undrop" {
		return namesOf(status.Dropped, func(c wire.DroppedContainer) string { return joinName(c.Database, c.Container) }), err
	}
	return namesOf(status.Containers, func(c wire.ContainerStatus) string { return joinName(c.Database, c.Container) }), err
}

func databaseNames(command *cobra.Command, _ []string) ([]string, error) {
	var listed struct{ Databases []struct{ ID string } }
	err := call(command, http.MethodGet, "/dbs", nil, &listed)
	return namesOf(listed.Databases, func(db struct{ ID string }) string { return db.ID }), err
}

func groupNames(command *cobra.Command, args []string) ([]string, error) {
	var listed wire.Groups
	err := callContainer(command, append(args, "")[0], http.MethodGet, "/groups", nil, &listed)
	return namesOf(listed.Groups, func(g wire.Group) string { return g.Name }), err
}

func columnPaths(command *cobra.Command, args []string) ([]string, error) {
	var described wire.Schema
	err := callContainer(command, args[0], http.MethodGet, "/schema", nil, &described)
	return namesOf(described.Columns, func(c wire.SchemaColumn) string { return c.Path }), err
}

func keyNames(command *cobra.Command, _ []string) ([]string, error) {
	var keys []auth.Key
	err := call(command, http.MethodGet, "/keys", nil, &keys)
	return namesOf(keys, func(key auth.Key) string { return key.Name }), err
}

func memberIDs(command *cobra.Command, _ []string) ([]string, error) {
	var cluster wire.Cluster
	err := call(command, http.MethodGet, "/cluster", nil, &cluster)
	return namesOf(cluster.Members, func(m wire.Member) string { return m.ID }), err
}

func queryIDs(command *cobra.Command, _ []string) ([]string, error) {
	var queries []activity.Record
	err := call(command, http.MethodGet, "/queries", nil, &queries)
	queries = slices.DeleteFunc(queries, func(q activity.Record) bool { return q.State != activity.Running && q.State != activity.Queued })
	return namesOf(queries, func(q activity.Record) string { return q.ID }), err
}
