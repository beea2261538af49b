package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/importer"
	"github.com/freshetdb/freshet/query/duckdb/tabular"
)

func newImportCommand() *cobra.Command {
	options := importer.Options{Tables: tabular.Reader{}}
	command := &cobra.Command{
		Use:   "import DB.CONTAINER [FILE...]",
		Short: "Load JSON, CSV or Parquet files into a container",
		Long: "Import reads JSON (an array, JSON Lines or one object after another), CSV, TSV and Parquet, plain or gzipped.\n" +
			"With no file, or with -, it reads standard input. It creates the database and the container if they are missing,\n" +
			"and gives an id to each record that has none. Running it again makes no duplicates.",
		Example: "  freshet import shop.orders orders.jsonl.gz\n" +
			"  freshet import shop.customers customers.csv --id email --rejects bad.jsonl\n" +
			"  freshet import shop.carts cosmos.json --records /Documents --partition-key /userId",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.Files, options.Stdin = args[1:], command.InOrStdin()
			return runImport(command, args[0], options)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.ID, "id", "", "take each id from `FIELD`, a name or a path such as /user/email")
	flags.BoolVar(&options.NewIDs, "new-ids", false, "generate every id, and keep a record's own in original_id")
	flags.BoolVar(&options.Upsert, "upsert", false, "replace a stored document that has the same identity")
	flags.StringArrayVar(&options.PartitionKey, "partition-key", nil, "partition key `/PATH` of a new container; repeat it for up to three levels (default /id)")
	flags.BoolVar(&options.Recreate, "recreate", false, "first delete the container with its documents, and create it again")
	flags.StringVar(&options.Rejects, "rejects", "", "write bad records to `FILE` and go on")
	flags.StringVar(&options.Records, "records", "", "JSON: the `PATH` of the records inside a wrapper, such as /data/items, or '/*' for an object of records")
	flags.StringVar(&options.Format, "format", "", "json, csv or parquet (default: by content)")
	flags.StringVar(&options.Encoding, "encoding", "", "`NAME` of the encoding of text without a byte order mark (default utf-8)")
	flags.StringVar(&options.CSV.Delimiter, "delimiter", "", "CSV: the `CHARACTER` between cells, or tab (default: sniffed)")
	flags.Int64Var(&options.CSV.HeaderLine, "header-line", 0, "CSV: line `N` names the columns")
	flags.BoolVar(&options.CSV.NoHeader, "no-header", false, "CSV: every line is data")
	flags.BoolVar(&options.CSV.AllRows, "all-rows", false, "CSV: keep a last row of totals")
	flags.StringVar(&options.CSV.Decimal, "decimal", "", "CSV: numbers have a decimal comma (1.234,5) or point (1,234.5)")
	flags.StringVar(&options.CSV.Dates, "dates", "", "CSV: dates such as 01/02/2024 are dmy or mdy")
	flags.StringArrayVar(&options.CSV.Text, "text", nil, "CSV: keep `COLUMN` as text; repeat it for more, or give '*' for all")
	flags.StringArrayVar(&options.CSV.Null, "null", nil, "CSV: `TEXT` such as NA stands for no value; repeat it for more")
	command.MarkFlagsMutuallyExclusive("id", "new-ids")
	command.MarkFlagsMutuallyExclusive("header-line", "no-header")
	return command
}

func runImport(command *cobra.Command, name string, options importer.Options) error {
	if len(options.Files) == 0 {
		if _, typed := terminalWidth(options.Stdin); typed {
			return misuse(errors.New("name the container and then the files, as in `freshet import shop.orders orders.json`, or pipe the data in"))
		}
		options.Files = []string{"-"}
	}
	if options.CSV.Delimiter == "tab" || options.CSV.Delimiter == `\t` {
		options.CSV.Delimiter = "\t"
	}
	if err := options.Validate(); err != nil {
		return misuse(err)
	}
	container, err := connectToContainer(name)
	if err != nil {
		return err
	}
	display := &importDisplay{out: command.ErrOrStderr(), start: time.Now()}
	options.Note, options.Progress = display.note, display.progress
	summary, err := importer.Run(command.Context(), container, options)
	display.clear()
	outcome := describeImport(summary, name)
	if summary.Rejected > 0 {
		rejected := fmt.Errorf("%s rejected: see %s", countOf(summary.Rejected, "record"), options.Rejects)
		if err == nil {
			rejected = needsAttention(rejected)
		}
		err = errors.Join(err, rejected)
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, outcome)
	}
	_, err = fmt.Fprintln(command.OutOrStdout(), printable(outcome))
	return err
}

func describeImport(summary importer.Summary, name string) string {
	text := fmt.Sprintf("%s stored in %s", countOf(summary.Stored(), "document"), name)
	if summary.Created < summary.Stored() {
		text += fmt.Sprintf(": %d new, %d replaced, %d already there", summary.Created, summary.Replaced, summary.Unchanged)
	}
	if summary.Uncertain > 0 {
		text += fmt.Sprintf("; up to %d more may be, as the server's answer was lost", summary.Uncertain)
	}
	return text
}

// countOf puts no commas into the number, for scripts that read it.
func countOf(n int64, noun string) string {
	return fmt.Sprint(n, " ", english.PluralWord(int(n), noun, ""))
}
