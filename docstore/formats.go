package docstore

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/index"
)

// RecordCheck returns an error if a named record has a newer format.
type RecordCheck func(name string, value json.RawMessage) error

// RefuseNewer returns an error if a file or a record of the store in dir has a newer format. It changes nothing, and
// leaves every other trouble for Open to report.
func RefuseNewer(dir string, check RecordCheck) error {
	for _, state := range []string{filepath.Join(dir, currentDir), filepath.Join(dir, receivedDir)} {
		stored, err := index.Peek(filepath.Join(state, indexFile), metaKey(metaCatalog))
		if err != nil {
			return err
		}
		var cat struct{ Records map[string]Record }
		_ = json.Unmarshal([]byte(stored), &cat)
		for name, record := range cat.Records {
			if err := check(name, record.Value); err != nil {
				return err
			}
		}
		feeds, _ := os.ReadDir(filepath.Join(state, feedsDir))
		for _, feed := range feeds {
			if err := changefeed.RefuseNewer(filepath.Join(state, feedsDir, feed.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// RefuseNewerCommand is RefuseNewer for a command that waits in the log.
func RefuseNewerCommand(data []byte, check RecordCheck) error {
	if len(data) >= 2 && data[0] == commandVersion && kind(data[1]) == kindWrite {
		return nil
	}
	decoded, err := decodeCommand(data, new(write))
	if errors.Is(err, errNewerCommand) {
		return err
	}
	if set, ok := decoded.(*setRecord); ok {
		return check(set.Name, set.Value)
	}
	return nil
}
