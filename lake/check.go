package lake

import (
	"context"
	"errors"
	"io"
)

// Check reads every commit and checkpoint in the log, and every data file and vector that they name.
// It returns the damage that it finds.
func (t *Table) Check(ctx context.Context) error {
	log, err := t.list(ctx)
	if err != nil || log.newest < 0 {
		return err
	}
	var problems []error
	seen := map[string]bool{}
	checkFile := func(f *File) {
		if _, err := t.Deleted(ctx, f); err != nil {
			problems = append(problems, err)
		}
		if !seen[f.Path] {
			seen[f.Path] = true
			problems = append(problems, t.copyFile(ctx, f, io.Discard))
		}
	}
	for _, version := range log.checkpoints {
		s, err := t.readCheckpoint(ctx, version)
		if err != nil {
			problems = append(problems, err)
		} else if version == log.oldest {
			for _, f := range s.Files {
				checkFile(f)
			}
		}
	}
	for actions, err := range readVersions(ctx, log.oldest, log.newest, t.readCommit) {
		problems = append(problems, err)
		for _, a := range actions {
			var f *File
			switch {
			case a.Add != nil:
				f, err = a.Add.file()
			case a.ChangeData != nil:
				f, err = a.ChangeData.file()
			default:
				continue
			}
			if err != nil {
				return errors.Join(append(problems, err)...)
			}
			checkFile(f)
		}
	}
	return errors.Join(problems...)
}
