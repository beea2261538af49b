package suite

import (
	"context"
	"path/filepath"

	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/lake"
)

// LakeRow is the part of a lake's row that every container has.
type LakeRow struct {
	ID  string `parquet:"id,optional"`
	Seq int64  `parquet:"_seq,optional"`
	Doc string `parquet:"_doc,optional"`
}

// ReadLake returns the rows of a container's table as an outside reader finds them, with no node involved.
func ReadLake(ctx context.Context, location, database, container string) ([]LakeRow, error) {
	opened, err := lake.Open(ctx, location, lake.Options{})
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	table := opened.Table(lake.TableDir(database, container))
	snapshot, err := table.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	var live []LakeRow
	for _, file := range snapshot.Files {
		deleted, err := table.Deleted(ctx, file)
		if err != nil {
			return nil, err
		}
		rows, err := parquet.ReadFile[LakeRow](filepath.Join(table.Location(), file.Path))
		if err != nil {
			return nil, err
		}
		for number, row := range rows {
			if deleted == nil || !deleted.ContainsInt(number) {
				live = append(live, row)
			}
		}
	}
	return live, nil
}
