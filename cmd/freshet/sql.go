package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
)

func newSQLCommand() *cobra.Command {
	var format, params string
	command := &cobra.Command{
		Use:   "sql [STATEMENT]",
		Short: "Run a SQL statement over the containers",
		Long: "Run one read-only SQL statement, given as an argument or on standard input.\n" +
			"It sees every write that was acknowledged before it began.",
		Example: `  freshet sql 'SELECT customer.country, sum(total) FROM shop.orders GROUP BY 1'
  freshet sql --format csv --params '[100]' 'SELECT id FROM shop.orders WHERE total > ?'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			printResult, known := map[string]resultPrinter{"table": printTable, "json": printJSONLines, "csv": printCSV}[format]
			if !known {
				return fmt.Errorf("--format is %q, but must be table, json or csv", format)
			}
			if params != "" && !json.Valid([]byte(params)) {
				return errors.New(`--params must be a JSON array or object, as in '[1, "a"]'`)
			}
			statement, err := statementOf(args)
			if err != nil {
				return err
			}
			client, err := connect()
			if err != nil {
				return err
			}
			request := wire.SQLRequest{SQL: statement, Params: json.RawMessage(params)}
			return printResult(command.Context(), command.OutOrStdout(), client, request)
		},
	}
	command.Flags().StringVar(&format, "format", "table", "table, json (an object a line) or csv")
	command.Flags().StringVar(&params, "params", "", "the statement's parameters, as a JSON array or object")
	return command
}

func statementOf(args []string) (string, error) {
	if len(args) == 1 {
		return args[0], nil
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return "", errors.New("give a statement, as in: freshet sql 'SELECT * FROM sys.containers'")
	}
	text, err := io.ReadAll(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)))
	return string(text), err
}

type resultPrinter func(context.Context, io.Writer, *restclient.Client, wire.SQLRequest) error

var numericType = regexp.MustCompile(`^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))$`)

func printTable(ctx context.Context, out io.Writer, client *restclient.Client, request wire.SQLRequest) error {
	rows, err := client.SQL(ctx, request)
	if err != nil {
		return err
	}
	defer rows.Close()
	if len(rows.Columns) == 2 && rows.Columns[1].Name == "explain_value" {
		return printPlans(out, rows)
	}
	columns := make([]tableColumn, len(rows.Columns))
	for i, column := range rows.Columns {
		columns[i] = tableColumn{name: column.Name, numeric: numericType.MatchString(column.Type)}
	}
	printed, count := newTable(out, columns), 0
	for row, err := range rows.All() {
		if err != nil {
			return errors.Join(err, printed.flush())
		}
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = cellText(value)
		}
		printed.add(cells...)
		count++
	}
	if err := printed.flush(); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "(%s)\n", english.Plural(count, "row", ""))
	return err
}

// printPlans prints the result of EXPLAIN, whose values are drawings of several lines.
func printPlans(out io.Writer, rows *restclient.Rows) error {
	for row, err := range rows.All() {
		if err != nil {
			return err
		}
		for line := range strings.Lines(cellText(row[1])) {
			if _, err := fmt.Fprintln(out, printable(strings.TrimSuffix(line, "\n"))); err != nil {
				return err
			}
		}
	}
	return nil
}

func cellText(value json.RawMessage) string {
	if string(value) == "null" {
		return "NULL"
	}
	var text string
	if value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

func printJSONLines(ctx context.Context, out io.Writer, client *restclient.Client, request wire.SQLRequest) error {
	rows, err := client.SQL(ctx, request)
	if err != nil {
		return err
	}
	defer rows.Close()
	keys := memberNames(rows.Columns)
	buffered := bufio.NewWriter(out)
	for row, err := range rows.All() {
		if err != nil {
			return errors.Join(err, buffered.Flush())
		}
		line := append(buffered.AvailableBuffer(), '{')
		for i, value := range row {
			if i > 0 {
				line = append(line, ',')
			}
			line = append(append(append(line, keys[i]...), ':'), value...)
		}
		if _, err := buffered.Write(append(line, "}\n"...)); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// memberNames gives each column a distinct JSON key. Most readers keep only one value of a repeated key,
// and a join easily selects two columns called id.
func memberNames(columns []wire.Column) [][]byte {
	written := map[string]bool{}
	for _, column := range columns {
		written[column.Name] = true
	}
	taken := map[string]bool{}
	keys := make([][]byte, len(columns))
	for i, column := range columns {
		name := column.Name
		for n := 1; taken[name] || (name != column.Name && written[name]); n++ {
			name = fmt.Sprintf("%s_%d", column.Name, n)
		}
		taken[name] = true
		keys[i], _ = json.Marshal(name) // a string always marshals
	}
	return keys
}

func printCSV(ctx context.Context, out io.Writer, client *restclient.Client, request wire.SQLRequest) error {
	body, err := client.RawSQL(ctx, request, wire.MediaCSV)
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err := io.Copy(out, body); err != nil {
		return fmt.Errorf("the result is incomplete (%w); --format json shows the cause if the query failed", err)
	}
	return nil
}
