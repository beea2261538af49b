package lake

import (
	"bytes"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

const (
	infoLine  = `{"commitInfo":{"engineInfo":"Freshet","timestampMicros":1}}` + "\n"
	tableLine = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"a\",\"type\":{\"type\":\"array\",\"elementType\":\"decimal(9,2)\"}}]}"}}
`
	somePath   = `"path":"part-01890a5d-ac96-774b-bcce-b302099a8057.parquet"`
	someVector = `"deletionVector":{"storageType":"u","pathOrInlineDv":"^-aqEH.-t@S}K{vb[*k^","offset":1,"sizeInBytes":40,"cardinality":6}`
	someStats  = `"stats":"{\"numRecords\":9,\"minValues\":{\"a\":1}}"`
	plainAdd   = `{"add":{` + somePath + `,` + someStats + "}}\n"
	maskedAdd  = `{"add":{` + somePath + `,` + someStats + `,` + someVector + "}}\n"
	plainGone  = `{"remove":{` + somePath + "}}\n"
)

func replayText(commits ...string) (s *Snapshot, err error) {
	s = emptySnapshot()
	for _, text := range commits {
		actions, err := decodeCommit([]byte(infoLine + text))
		if err == nil {
			s, err = s.apply(s.Version+1, actions)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func TestAFileIsItsPathAndItsVector(t *testing.T) {
	for name, commits := range map[string][]string{
		"remove, then add":         {tableLine + plainAdd, plainGone + maskedAdd},
		"add, then remove":         {tableLine + plainAdd, maskedAdd + plainGone},
		"remove of another vector": {tableLine + maskedAdd, plainGone},
	} {
		s, err := replayText(commits...)
		if err != nil || len(s.Files) != 1 || s.Files[0].Vector.file != "deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin" {
			t.Errorf("%s: %+v, %v", name, s, err)
		}
	}
}

func TestDamagedCommitsAreRefused(t *testing.T) {
	for name, commit := range map[string]string{
		"a second vector":    maskedAdd,
		"a path outside":     strings.Replace(plainAdd, "part-", "../../part-", 1),
		"no row count":       strings.Replace(plainAdd, "numRecords", "rows", 1),
		"a vector elsewhere": plainGone + strings.Replace(maskedAdd, `"u"`, `"p"`, 1),
		"cut short":          plainAdd[:40],
	} {
		if _, err := replayText(tableLine+plainAdd, commit); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestCheckpointRowsHaveNoEmptyParts(t *testing.T) {
	s, err := replayText(tableLine + plainAdd)
	if err != nil {
		t.Fatal(err)
	}
	content, _, err := encodeCheckpoint(s)
	if err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	// An absent part has the definition level of its parent; an empty one is a level deeper.
	for path, level := range map[string]int{"add.deletionVector.storageType": 1, "protocol.readerFeatures.list.element": 1, "remove.path": 0} {
		leaf, ok := file.Schema().Lookup(strings.Split(path, ".")...)
		if !ok {
			t.Fatalf("no column %s", path)
		}
		levels := file.Metadata().RowGroups[0].Columns[leaf.ColumnIndex].MetaData.SizeStatistics.DefinitionLevelHistogram
		if rows := levels[level] + levels[0]*int64(level); rows != file.NumRows() {
			t.Errorf("%s is present: definition levels %v", path, levels)
		}
	}
}

func TestEveryDamagedByteOfACheckpointIsFound(t *testing.T) {
	s, err := replayText(tableLine + maskedAdd)
	if err != nil {
		t.Fatal(err)
	}
	content, _, err := encodeCheckpoint(s)
	if err != nil {
		t.Fatal(err)
	}
	if actions, err := decodeCheckpoint(content); len(actions) != 3 {
		t.Fatalf("%d actions, %v", len(actions), err)
	}
	for i := range content {
		damaged := bytes.Clone(content)
		damaged[i] ^= 1 << (i % 8)
		_, flipErr := decodeCheckpoint(damaged)
		if _, cutErr := decodeCheckpoint(content[:i]); flipErr == nil || cutErr == nil {
			t.Fatalf("at byte %d: flipped %v, cut %v", i, flipErr, cutErr)
		}
	}
}

func FuzzLog(f *testing.F) {
	f.Add(tableLine+plainAdd, plainGone+maskedAdd+`{"txn":{"appId":"a","version":1}}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		s, err := replayText(first, second)
		if err != nil {
			return
		}
		for _, file := range s.Files {
			file.Stats.Column(Long, "a")
			if s.File(file.Path) != file || strings.ContainsAny(strings.Join(file.storedFiles(), ""), `/\%`) {
				t.Errorf("accepted %+v", file)
			}
		}
	})
}
