package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
)

// sqlRunner runs statements on a node and prints their results.
type sqlRunner struct {
	client  *restclient.Client
	out     io.Writer
	notes   io.Writer
	format  sqlFormat
	request wire.SQLRequest // all of it but the statement
	width   int             // that a table must fit; 0 prints every value whole
}

type sqlFormat string

func (f *sqlFormat) Type() string   { return "format" }
func (f *sqlFormat) String() string { return string(*f) }

func (f *sqlFormat) Set(name string) error {
	if name != "table" && name != "json" && name != "csv" {
		return errors.New("the format must be table, json or csv")
	}
	*f = sqlFormat(name)
	return nil
}

func (r *sqlRunner) run(ctx context.Context, statement string) error {
	request := r.request
	request.SQL = statement
	if r.format == "csv" {
		return printCSV(ctx, r.out, r.client, request)
	}
	rows, err := r.client.SQL(ctx, request)
	if err != nil {
		return err
	}
	defer rows.Close()
	if r.format == "json" {
		err = printJSONLines(r.out, rows)
	} else {
		err = printTable(r.out, rows, r.width)
	}
	for _, note := range rows.Notes {
		fmt.Fprintln(r.notes, "note:", printable(note))
	}
	return err
}

var numericType = regexp.MustCompile(`^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))$`)

func printTable(out io.Writer, rows *restclient.Rows, width int) error {
	if len(rows.Columns) == 0 {
		return printDone(out, rows)
	}
	if len(rows.Columns) == 2 && rows.Columns[1].Name == "explain_value" {
		return printPlans(out, rows)
	}
	columns := make([]tableColumn, len(rows.Columns))
	for i, column := range rows.Columns {
		columns[i] = tableColumn{name: column.Name, numeric: numericType.MatchString(column.Type)}
	}
	printed, count := newTable(out, columns), 0
	printed.fit = width
	for row, err := range rows.All() {
		if err != nil {
			return errors.Join(err, printed.flush())
		}
		printed.add(cellTexts(row)...)
		count++
	}
	if err := printed.flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "(%s)\n", english.Plural(count, "row", ""))
	return err
}

// printDone confirms a statement that has no result, such as CREATE VIEW.
func printDone(out io.Writer, rows *restclient.Rows) error {
	for _, err := range rows.All() {
		if err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(out, "Done.")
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

func cellTexts(row []json.RawMessage) []string {
	cells := make([]string, len(row))
	for i, value := range row {
		cells[i] = cellText(value)
	}
	return cells
}

func cellText(value json.RawMessage) string {
	if string(value) == "null" {
		return "NULL"
	}
	if len(value) > 1 && value[0] == '"' && !bytes.ContainsRune(value, '\\') {
		return string(value[1 : len(value)-1])
	}
	var text string
	if value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

func printJSONLines(out io.Writer, rows *restclient.Rows) error {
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
