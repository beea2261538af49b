package raft

import (
	"errors"
	"fmt"
	"io/fs"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/raft/logstore"
)

// RefuseNewer returns an error if a file in dir, or an entry that a start would apply, has a newer format. check
// judges the commands. It changes nothing, and leaves damage for Open to report.
func RefuseNewer(dir string, check func(command []byte) error) error {
	stopped, err := ReadLog(dir)
	if _, damaged := errors.AsType[*logstore.CorruptionError](err); damaged || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer stopped.Close()
	var content envelope
	for index := stopped.log.Marker().Index + 1; index <= stopped.log.Last(); index++ {
		var entry hashiraft.Log
		if stopped.log.GetLog(index, &entry) != nil || entry.Type != hashiraft.LogCommand {
			continue
		}
		err := content.decode(entry.Data)
		for i := 0; err == nil && i < len(content.commands); i++ {
			err = check(content.commands[i])
		}
		if err != nil && !errors.Is(err, errBadEnvelope) {
			return fmt.Errorf("entry %d of the Raft log in %s: %w", index, dir, err)
		}
	}
	return nil
}
