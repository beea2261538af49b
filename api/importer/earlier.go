package importer

import (
	"bytes"
	"context"
	"errors"

	"github.com/freshetdb/freshet/api/importer/records"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/fault"
)

// earlierRun finds out whether an input was imported before without --id or --new-ids, as when a repeated id stopped
// that run. Records are stored in order, so it is enough to look for the first one whose identity the flags change.
type earlierRun struct {
	target  Target
	shaper  shaper // as without the flags
	checked *input
}

// check fails if the record, which this run would store as shaped, is already there under another id.
func (e *earlierRun) check(ctx context.Context, in *input, number int64, record records.Object, shaped []byte) error {
	if e.checked == in {
		return nil
	}
	plain, _, err := e.shaper.shape(record, in.seed, number)
	if err == nil && bytes.Equal(plain, shaped) {
		return nil
	}
	e.checked = in
	wanted, invalid := document.Parse(nil, plain, e.shaper.key)
	if invalid != nil {
		return nil //nolint:nilerr // no run could have stored it
	}
	body, err := e.target.Read(ctx, string(wanted.Key), wanted.ID)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	stored, err := document.Parse(nil, body, e.shaper.key)
	if err != nil || !bytes.Equal(stored.JSON, wanted.JSON) {
		return err
	}
	return fault.New(fault.Invalid, "record %d is already stored, with the id %q, and would be stored a second time under another id\n"+
		"Add --recreate, which first deletes all that the container holds, or import under another name. Add --upsert to keep both copies",
		number, wanted.ID)
}
