package feed

import (
	"encoding/hex"
	"strconv"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/internal/jsontext"
)

const (
	// A batch of this size ends with its transaction. Wide batches are faster, but a stream that stalls holds its
	// batch, so only wideStreams at a time may have them.
	narrowBatchBytes = 14 << 10
	wideBatchBytes   = 256 << 10
	wideStreams      = 16
	// changeOverhead stands for a Change and its framing, so that tiny changes make bounded batches too.
	changeOverhead = 256
)

// Change is one change as a subscriber sees it.
type Change struct {
	Seq  uint64
	Op   changefeed.Op // OpCreate, OpReplace or OpDelete
	Time int64         // of the commit, in Unix microseconds

	TxnEnd   bool // the last change of its transaction in this stream
	Snapshot bool // part of the snapshot with which a stream of all versions began
	Expired  bool // a delete made by TTL
	Purged   bool // a delete made by purge: it has IDHash in place of ID and PartitionKey

	ID           []byte
	PartitionKey []byte // a JSON array
	IDHash       []byte // the SHA-256 of the id
	Document     []byte // with its system properties; nil for a delete
	Previous     []byte // the version that this change supersedes, if asked for and not purged
	Token        []byte // text that resumes after this change
}

// Batch holds whole transactions in commit order. It may be empty, and then only reports progress.
// It and all that it points to are valid until the function that it was handed to returns.
type Batch struct {
	Changes []Change
	// Token resumes after the batch, and after whatever was filtered out behind its last change.
	Token []byte
	// CaughtUp says that the stream has reached what was the present when it last looked.
	CaughtUp bool

	arena []byte
}

func (b *Batch) size() int { return len(b.arena) + changeOverhead*len(b.Changes) }

// keep takes the arena with something appended, and returns that addition.
func (b *Batch) keep(grown []byte) []byte {
	added := grown[len(b.arena):len(grown):len(grown)]
	b.arena = grown
	return added
}

func (b *Batch) reset() {
	clear(b.Changes)
	*b = Batch{Changes: b.Changes[:0], arena: b.arena[:0]}
}

// AppendJSON appends the change on one line, as wire.FeedChange describes it.
func (c *Change) AppendJSON(dst []byte) []byte {
	dst = strconv.AppendUint(append(dst, `{"seq":`...), c.Seq, 10)
	dst = append(append(append(dst, `,"op":"`...), c.Op.String()...), '"')
	if !c.Purged {
		dst = jsontext.AppendString(append(dst, `,"id":`...), c.ID)
		dst = append(append(dst, `,"partitionKey":`...), c.PartitionKey...)
	}
	dst = append(time.UnixMicro(c.Time).UTC().AppendFormat(append(dst, `,"ts":"`...), time.RFC3339Nano), '"')
	if c.Snapshot {
		dst = append(dst, `,"snapshot":true`...)
	}
	if c.Expired {
		dst = append(dst, `,"expired":true`...)
	}
	if c.Purged {
		dst = append(hex.AppendEncode(append(dst, `,"purged":true,"idHash":"`...), c.IDHash), '"')
	}
	if !c.TxnEnd {
		dst = append(dst, `,"txnContinues":true`...)
	}
	if c.Document != nil {
		dst = append(append(dst, `,"document":`...), c.Document...)
	}
	if c.Previous != nil {
		dst = append(append(dst, `,"previous":`...), c.Previous...)
	}
	return append(append(append(dst, `,"token":"`...), c.Token...), `"}`...)
}
