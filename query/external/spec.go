package external

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
)

// Format is a kind of file.
type Format string

// The formats.
const (
	Parquet Format = "parquet"
	CSV     Format = "csv"
	JSON    Format = "json"
)

// formatOf returns the format that a name's extension stands for, and that extension. Compression does not count.
func formatOf(name string) (format Format, extension string) {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".zst")
	switch extension = path.Ext(name); extension {
	case ".parquet", ".parq", ".pq":
		format = Parquet
	case ".csv", ".tsv":
		format = CSV
	case ".json", ".jsonl", ".ndjson":
		format = JSON
	}
	return format, extension
}

// Spec says which files make up a table, and how to read them. It is stored as JSON.
type Spec struct {
	Source   string   `json:"source"`
	Location string   `json:"location"`
	Format   Format   `json:"format"`
	Columns  []Column `json:"columns,omitempty"` // none if they are inferred
	CSVOptions
}

// Column is a declared column.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"` // as DuckDB spells it
}

// CSVOptions are left at zero unless the statement gives them.
type CSVOptions struct {
	Header           *bool  `json:"header,omitempty"`
	FirstRow         int    `json:"firstRow,omitempty"` // counts from 1
	Delimiter        string `json:"delimiter,omitempty"`
	Quote            string `json:"quote,omitempty"`
	Encoding         string `json:"encoding,omitempty"`
	DecimalSeparator string `json:"decimalSeparator,omitempty"`
	NullValue        string `json:"nullValue,omitempty"`
	DateFormat       string `json:"dateFormat,omitempty"`
	EscapeFormulas   *bool  `json:"escapeFormulas,omitempty"`
	AllRows          *bool  `json:"allRows,omitempty"`
}

// Set takes one option of a WITH clause or of OPENROWSET. Synapse spells most of them differently in the two.
func (s *Spec) Set(option, value string) (err error) {
	oneOf := func(choices ...string) string {
		if !slices.Contains(choices, strings.ToLower(value)) {
			err = fault.New(fault.Invalid, "%s is one of '%s', not %q", option, strings.Join(choices, "', '"), value)
		}
		return strings.ToLower(value)
	}
	character := func() string {
		if value = strings.ReplaceAll(value, `\t`, "\t"); len(value) != 1 || value == "\n" || value == "\r" {
			err = fault.New(fault.Invalid, `%s is one ASCII character, or '\t' for a tab, not %q`, option, value)
		}
		return value
	}
	switch strings.ReplaceAll(strings.ToLower(option), "_", "") {
	case "location", "bulk":
		s.Location = value
	case "datasource":
		s.Source = strings.ToLower(value)
	case "fileformat", "format":
		s.Format = Format(oneOf(string(Parquet), string(CSV), string(JSON)))
	case "headerrow":
		s.Header = new(oneOf("true", "false") == "true")
	case "firstrow":
		if s.FirstRow, _ = strconv.Atoi(value); s.FirstRow < 1 {
			err = fault.New(fault.Invalid, "%s is the number of a line, from 1 on, not %q", option, value)
		}
	case "fieldterminator":
		s.Delimiter = character()
	case "fieldquote", "stringdelimiter":
		s.Quote = character()
	case "encoding":
		s.Encoding = oneOf("utf-8", "utf-16", "latin-1", "windows-1252")
	case "decimalseparator":
		s.DecimalSeparator = oneOf(".", ",")
	case "nullvalue":
		s.NullValue = value
	case "dateformat":
		s.DateFormat = value
	case "escapeformulas":
		s.EscapeFormulas = new(oneOf("true", "false") == "true")
	case "allrows":
		s.AllRows = new(oneOf("true", "false") == "true")
	case "parserversion": // Synapse has two CSV parsers
	default:
		err = fault.New(fault.Invalid, "there is no option %s; docs/files.md lists them", option)
	}
	return err
}

// Complete checks a Spec whose options have been set, and takes a missing format from the location.
func (s *Spec) Complete() error {
	if _, err := parsePattern(s.Location); err != nil {
		return err
	}
	if s.Format == "" {
		s.Format, _ = formatOf(s.Location)
	}
	switch {
	case s.Source == "":
		return fault.New(fault.Invalid, "DATA_SOURCE is missing: name one of the sources that the node was given with --external NAME=DIR|URL")
	case s.Location == "":
		return fault.New(fault.Invalid, "the location is missing: give a file, a folder or a pattern within the data source, or '**' for all of it")
	case s.Format == "":
		return fault.New(fault.Invalid, "the format is missing, and %q does not tell it: give PARQUET, CSV or JSON", s.Location)
	case s.Format != CSV && s.CSVOptions != CSVOptions{}:
		return fault.New(fault.Invalid, "only CSV files take options besides the location, the data source and the format")
	}
	seen := map[string]bool{}
	for _, column := range s.Columns {
		if seen[strings.ToLower(column.Name)] {
			return fault.New(fault.Invalid, "the column %q is declared twice", column.Name)
		}
		seen[strings.ToLower(column.Name)] = true
	}
	return nil
}
