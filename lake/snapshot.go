package lake

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// CommitInfo describes the commit that made a version.
type CommitInfo struct {
	Version   int64
	Time      int64 // later than that of the version before
	Operation string
	Info      map[string]string
}

func (c *commitInfoAction) describe(version int64) CommitInfo {
	return CommitInfo{Version: version, Time: c.TimestampMicros, Operation: c.Operation, Info: c.Parameters}
}

// Snapshot is a table at one version. It never changes. A table that does not exist has Version -1.
type Snapshot struct {
	CommitInfo
	Mode       Mode
	Schema     Type
	Properties map[string]string
	Txns       map[string]int64 // the position that each application last committed
	Files      []*File          // in the order of their paths, which is that of their uploads

	metadata *metadataAction
}

func emptySnapshot() *Snapshot { return &Snapshot{CommitInfo: CommitInfo{Version: -1}} }

// Exists reports whether the table has a commit.
func (s *Snapshot) Exists() bool { return s.Version >= 0 }

// File returns the file with that path, or nil.
func (s *Snapshot) File(path string) *File {
	i, found := slices.BinarySearchFunc(s.Files, path, func(f *File, path string) int { return strings.Compare(f.Path, path) })
	if !found {
		return nil
	}
	return s.Files[i]
}

// apply returns the snapshot that follows from the actions of a commit or a checkpoint.
// Its cost depends on the actions and the number of files, not on the table's history.
func (s *Snapshot) apply(version int64, actions []action) (*Snapshot, error) {
	next := *s
	next.Txns = make(map[string]int64, len(s.Txns))
	maps.Copy(next.Txns, s.Txns)
	removed, added := map[string]bool{}, map[string]*File{}
	for _, a := range actions {
		var err error
		switch {
		case a.CommitInfo != nil:
			next.CommitInfo = a.CommitInfo.describe(version)
		case a.Protocol != nil:
			next.Mode, err = a.Protocol.mode()
		case a.Metadata != nil:
			next.metadata, next.Properties = a.Metadata, a.Metadata.Configuration
			err = json.Unmarshal([]byte(a.Metadata.Schema), &next.Schema)
		case a.Txn != nil:
			next.Txns[a.Txn.App] = a.Txn.Version
		case a.Remove != nil:
			// A file's identity is its path and its vector.
			if f := s.File(a.Remove.Path); f != nil && f.Vector.descriptor().id() == a.Remove.Vector.id() {
				removed[f.Path] = true
			}
		case a.Add != nil:
			added[a.Add.Path], err = a.Add.file()
		}
		if err != nil {
			return nil, err
		}
	}
	if next.metadata == nil || next.Mode == 0 {
		return nil, errors.New("the table has no metaData or no protocol")
	}
	next.Files = make([]*File, 0, len(s.Files)+len(added))
	for _, f := range s.Files {
		if again := added[f.Path]; again != nil {
			if !removed[f.Path] && again.Vector.descriptor().id() != f.Vector.descriptor().id() {
				return nil, fmt.Errorf("%s is in the table with two deletion vectors", f.Path)
			}
			next.Files = append(next.Files, again)
			delete(added, f.Path)
		} else if !removed[f.Path] {
			next.Files = append(next.Files, f)
		}
	}
	next.Files = slices.AppendSeq(next.Files, maps.Values(added))
	slices.SortFunc(next.Files, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	return &next, nil
}
