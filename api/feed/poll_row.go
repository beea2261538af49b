package feed

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/jsontext"
)

// Row is one change of a Page.
type Row struct {
	lsn      uint64 // of its transaction
	current  []byte // with system properties; nil for a delete
	previous []byte // of a delete, unless it has been purged
	metadata []byte // the members beside lsn; nil for a row without an envelope
}

// AppendJSON appends the row as Cosmos DB shows it.
func (r Row) AppendJSON(dst []byte) []byte {
	if r.metadata == nil {
		dst = append(appendWithoutLSN(dst, r.current), `"_lsn":`...)
		return append(strconv.AppendUint(dst, r.lsn, 10), '}')
	}
	if dst = append(append(dst, `{"current":`...), r.current...); r.current == nil {
		dst = append(dst, "{}"...)
	}
	if r.previous != nil {
		dst = append(append(dst, `,"previous":`...), r.previous...)
	}
	dst = strconv.AppendUint(append(dst, `,"metadata":{"lsn":`...), r.lsn, 10)
	return append(append(dst, r.metadata...), "}}"...)
}

// appendWithoutLSN appends a document, with a comma in place of its closing brace. One that was copied from a feed has
// an _lsn of its own, and Java's SDK refuses a row with two.
func appendWithoutLSN(dst, document []byte) []byte {
	if !bytes.Contains(document, []byte(`"_lsn"`)) {
		return append(append(dst, document[:len(document)-1]...), ',')
	}
	dst = append(dst, '{')
	for member := range value.Of(document).Members() {
		if member.Name != "_lsn" {
			dst = append(append(dst, document[member.Start:member.End]...), ',')
		}
	}
	return dst
}

func (p *poll) add(change *changefeed.Change) error {
	wanted, err := p.wants(change)
	if err != nil || !wanted {
		return err
	}
	var row Row
	if change.Op.IsVersion() {
		row.current = p.container.Document(change).AppendJSON(nil)
	}
	if p.AllVersions || p.Envelopes {
		row.metadata = strconv.AppendInt([]byte(`,"crts":`), time.UnixMicro(change.Time).Unix(), 10)
	}
	if p.AllVersions {
		err = p.describe(&row, change)
	}
	p.rows = append(p.rows, row)
	p.size += len(row.current) + len(row.previous) + len(row.metadata) + changeOverhead
	return err
}

// describe adds what only the mode of all versions tells.
func (p *poll) describe(row *Row, change *changefeed.Change) error {
	row.metadata = append(append(append(row.metadata, `,"operationType":"`...), change.Op.String()...), '"')
	switch {
	case change.Purged:
		row.metadata = append(hex.AppendEncode(append(row.metadata, `,"purged":true,"idHash":"`...), change.Doc), '"')
		return nil
	case change.Op == changefeed.OpCreate:
		return nil
	}
	previous, err := p.previous.get(p.container.Feed, change.Prev)
	if err != nil {
		return err
	}
	end, err := p.transactionEnd(&previous)
	row.metadata = strconv.AppendUint(append(row.metadata, `,"previousImageLSN":`...), p.lsnBase+end, 10)
	if err != nil || change.Op != changefeed.OpDelete {
		return err
	}
	if previous.Op.IsVersion() {
		row.previous = p.container.Document(&previous).AppendJSON(nil)
	}
	row.metadata = jsontext.AppendString(append(row.metadata, `,"id":`...), change.ID)
	row.metadata = p.container.Definition.Key.AppendByPath(append(row.metadata, `,"partitionKey":`...), docstore.PartitionKey(change.PartitionKey))
	if change.Expired {
		row.metadata = append(row.metadata, `,"timeToLiveExpired":true`...)
	}
	return nil
}

// transactionEnd returns the seq of the last change that was committed with a version.
func (p *poll) transactionEnd(version *changefeed.Change) (uint64, error) {
	last := changefeed.Change{Seq: version.Seq, Time: version.Time, TxnEnd: version.TxnEnd}
	if last.TxnEnd {
		return last.Seq, nil
	}
	for change, err := range p.container.Feed.Scan(last.Seq, p.container.Feed.Last()) {
		if err != nil || endsBefore(&last, change) {
			return last.Seq, err
		}
		last.Seq, last.TxnEnd = change.Seq, change.TxnEnd
	}
	return last.Seq, nil
}
