package query

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/query/external"
)

func (in *inputs) errNoSources() error {
	return fault.New(fault.Forbidden, "the key is limited to the database %q, so it cannot name data sources; "+
		"it can read the external tables that another key defines in that database", in.database)
}

// externalRelation lists the files of an external table or of OPENROWSET.
func (in *inputs) externalRelation(ctx context.Context, table *Table) (*Relation, error) {
	if table.Database == "" && in.database != "" {
		return nil, in.errNoSources()
	}
	set, err := in.config.Sources.List(ctx, *table.External)
	if err != nil {
		return nil, err
	}
	in.sets = append(in.sets, set)
	defer in.meterExamining(set)
	if set.Described = table.Described; set.Described {
		return &Relation{External: set}, nil
	}
	for i := range set.Partitions {
		in.skipByPartition(set, i, table.Filters)
	}
	for _, file := range set.Files {
		if file.Skipped {
			in.stats.FilesSkipped++
			in.stats.BytesSkipped += file.Size
		} else {
			in.stats.FilesRead++
			in.stats.BytesRead += in.bytesToRead(ctx, set, file, table.Use)
		}
	}
	return &Relation{External: set}, nil
}

// meterExamining charges for the files that give no row, when they are read whole to infer the columns.
func (in *inputs) meterExamining(set *external.Set) {
	if in.unmetered || set.Columns != nil || set.Format == external.Parquet && !set.Remote {
		return
	}
	for _, file := range set.Files {
		if set.Described || file.Skipped {
			file.Admit = func() error {
				if _, err := in.config.Meter.ChargeMore(in.stats.BytesRead+in.examined, file.Size); err != nil {
					return fmt.Errorf("%w. Inferring the columns of %q reads all its files; declaring them does not", err, set.Location)
				}
				in.examined += file.Size
				return nil
			}
		}
	}
}

// bytesToRead is the whole size, except of a local Parquet file. The engine reports a file that cannot be read.
func (in *inputs) bytesToRead(ctx context.Context, set *external.Set, file *external.File, use *Use) (bytes int64) {
	if set.Format != external.Parquet || set.Remote {
		return file.Size
	}
	path, err := file.Path(ctx)
	var leaves []leafSummary
	if err == nil {
		leaves, err = in.footers.leavesByKey(file.Identity(), path)
	}
	if err != nil {
		return file.Size
	}
	for _, leaf := range leaves {
		if column, _, _ := strings.Cut(leaf.path, pathSeparator); use.Field(column) != nil {
			bytes += leaf.bytes
		}
	}
	return bytes
}

func (in *inputs) skipByPartition(set *external.Set, i int, filters []Filter) {
	partition := set.Partitions[i]
	if partition.Fixed {
		return
	}
	for _, declared := range set.Columns {
		if strings.EqualFold(declared.Name, partition.Name) {
			partition.Type = strings.ToUpper(declared.Type)
		}
	}
	kind, known := map[string]schema.Kind{
		external.Integer: schema.BigInt, "INTEGER": schema.BigInt, "INT": schema.BigInt, external.Date: schema.Date, external.Text: schema.String,
	}[partition.Type]
	if !known {
		return
	}
	for _, condition := range in.conditionsOf(filters, []*schema.Field{{Name: partition.Name, Type: schema.Type{Kind: kind}}}) {
		for _, file := range set.Files {
			file.Skipped = file.Skipped || condition.excludesText(file.Partition[i])
		}
	}
}

// excludesText reports whether the value that a folder's name gives certainly fails.
func (f Condition) excludesText(text *string) bool {
	if text == nil {
		return true // NULL passes no comparison
	}
	var value any = *text
	var err error
	switch f.Kind {
	case schema.BigInt:
		value, err = strconv.ParseInt(*text, 10, 64)
	case schema.Date:
		value, err = time.Parse(time.DateOnly, *text)
	}
	return err == nil && !slices.ContainsFunc(f.Ranges, func(r [2]any) bool { return f.mayPass(lake.Bounds{Min: value, Max: value}, r[0], r[1]) })
}

// notes says what the engine has left out of the files that it reads.
func (in *inputs) notes() []string {
	var names []string
	for _, set := range in.sets {
		for _, file := range set.Files {
			if file.HasTotals && !file.Skipped && !set.Described {
				names = append(names, file.Name)
			}
		}
	}
	if slices.Sort(names); len(names) == 0 {
		return nil
	}
	files := names[0]
	if others := len(slices.Compact(names)) - 1; others > 0 {
		files += " and of " + english.Plural(others, "other file", "")
	}
	return []string{"the last row of " + files + " is one of totals, and is left out; ALL_ROWS = TRUE keeps it"}
}
