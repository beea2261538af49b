package index

import (
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"
)

// Peek reads one key of an index that is not open, and changes nothing. Its only error is that the file has another
// version: a missing or damaged file gives "", and is left for Open to report.
func Peek(path, key string) (value string, otherVersion error) {
	_ = guarded(path, func() error {
		db, err := bolt.Open(path, 0, &bolt.Options{ReadOnly: true, Timeout: time.Millisecond})
		if err != nil {
			return err
		}
		defer db.Close()
		return db.View(func(tx *bolt.Tx) error {
			if otherVersion = checkVersion(path, tx); otherVersion != nil {
				return nil
			}
			waiting, _, err := readJournal(tx)
			value = (&Reader{waiting: newRun(waiting), tx: tx}).Get(key)
			return err
		})
	})
	return value, otherVersion
}

func checkVersion(path string, tx *bolt.Tx) error {
	if format := tx.Bucket([]byte(formatBucket)); format != nil {
		if version := string(format.Get([]byte(versionKey))); version != formatVersion {
			return fmt.Errorf("%s has format version %s, and this Freshet reads version %s: use a newer Freshet", path, version, formatVersion)
		}
	}
	return nil
}
