package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/freshetdb/freshet/query/duckdb/guard"
)

func newSQLCommand() *cobra.Command {
	runner := sqlRunner{format: "table"}
	var params, file string
	command := &cobra.Command{
		Use:   "sql [STATEMENT]",
		Short: "Run SQL over the containers, or open a shell",
		Long: "Run one SQL statement, or a script from a file or a pipe, which stops at its first error. With neither, open a shell.\n" +
			"A query sees every write that was acknowledged before it began.",
		Example: `  freshet sql 'SELECT customer.country, sum(total) FROM shop.orders GROUP BY 1'
  freshet sql --format csv --params '[100]' 'SELECT id FROM shop.orders WHERE total > ?'
  freshet sql --file report.sql`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if params != "" && !json.Valid([]byte(params)) {
				return misuse(errors.New(`--params must be a JSON array or object, as in '[1, "a"]'`))
			}
			if len(args) == 1 && file != "" {
				return misuse(errors.New("give a statement or --file, and not both"))
			}
			runner.out, runner.notes, runner.request.Params = command.OutOrStdout(), command.ErrOrStderr(), json.RawMessage(params)
			if runner.client, err = connect(); err != nil {
				return err
			}
			switch ctx := command.Context(); {
			case len(args) == 1:
				return runner.run(ctx, args[0])
			case file != "":
				script, err := os.Open(file)
				if err != nil {
					return err
				}
				defer script.Close()
				return runner.runScript(ctx, script)
			case term.IsTerminal(int(os.Stdin.Fd())):
				return runShell(ctx, &runner)
			default:
				return runner.runScript(ctx, os.Stdin)
			}
		},
	}
	flags := command.Flags()
	flags.Var(&runner.format, "format", "table, json (an object a line) or csv")
	flags.StringVar(&params, "params", "", "the statement's parameters, as a JSON array or object")
	flags.StringVarP(&file, "file", "f", "", "run the statements in this `file`")
	flags.StringVar(&runner.request.Database, "database", "", "the `database` of names that give none")
	flags.StringVar(&runner.request.Engine, "engine", "", "embedded, or spark on a node that has --spark")
	return command
}

func (r *sqlRunner) runScript(ctx context.Context, script io.Reader) error {
	text, err := io.ReadAll(transform.NewReader(script, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return err
	}
	statements := guard.SplitScript(string(text))
	if len(statements) == 0 {
		return errors.New("the script has no statement: try freshet sql 'SHOW TABLES'")
	}
	for _, statement := range statements {
		if err := r.run(ctx, statement.SQL); err != nil && len(statements) > 1 {
			return fmt.Errorf("the statement that begins on line %d: %w", statement.Line, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
