package lake

import (
	"context"
	"fmt"
	"strings"
)

const (
	// ChangeDataProperty is "true" on a table that publishes Delta's change data feed.
	ChangeDataProperty = "delta.enableChangeDataFeed"

	changeDataFeature = "changeDataFeed"
	changeDataDir     = "_change_data"
)

// PublishesChanges reports whether the version has a change data feed.
func (s *Snapshot) PublishesChanges() bool { return s.Properties[ChangeDataProperty] == "true" }

// UploadChanges is Upload for Commit.Changes: a Parquet file with the table's columns and _change_type.
func (t *Table) UploadChanges(ctx context.Context, localPath string) (*File, error) {
	return t.upload(ctx, localPath, changeDataDir+"/")
}

type changeDataAction struct {
	Path            string            `json:"path"`
	PartitionValues map[string]string `json:"partitionValues"`
	Size            int64             `json:"size"`
	DataChange      bool              `json:"dataChange"` // always false
	Tags            map[string]string `json:"tags"`
}

func (f *File) changeDataAction() *changeDataAction {
	return &changeDataAction{Path: f.Path, PartitionValues: map[string]string{}, Size: f.Size, Tags: map[string]string{checksumTag: f.sums}}
}

func (a *changeDataAction) file() (*File, error) {
	if name, within := strings.CutPrefix(a.Path, changeDataDir+"/"); !within || !isDataFile(name) {
		return nil, fmt.Errorf("%q is not the name of a change data file", a.Path)
	}
	return &File{Path: a.Path, Size: a.Size, sums: a.Tags[checksumTag]}, nil
}
