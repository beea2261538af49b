package filescan

import (
	"context"

	"github.com/freshetdb/freshet/query/external"
)

func (t *Table) openParquet(ctx context.Context, files []*external.File) (columns []Column, err error) {
	scans := map[string]*scan{}
	for _, file := range files {
		stored, err := remembered(t.shapes, keyOf(external.Parquet, file.Identity()), func() ([]Column, error) {
			path, err := file.Path(ctx)
			if err != nil {
				return nil, err
			}
			return t.prober.Columns(ctx, "FROM "+call("read_parquet", []string{path}, ""))
		})
		if err != nil {
			return nil, err
		}
		shape := Type{Fields: stored}.SQL()
		if scans[shape] == nil {
			scans[shape] = &scan{function: "read_parquet", value: t.byName(stored)}
			t.scans, columns = append(t.scans, scans[shape]), mergeColumns(columns, stored)
		}
		scans[shape].files = append(scans[shape].files, file)
	}
	return columns, nil
}
