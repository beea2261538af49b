package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/api/wire"
)

// Position is where a feed starts: one of the constants, [At] a time, or the Token of a change.
// It is text, which can be stored.
type Position string

// The named positions.
const (
	Beginning Position = wire.FromBeginning
	Now       Position = wire.FromNow
	// Snapshot gives the documents as they are now, and then all changes from exactly that point.
	Snapshot Position = wire.FromSnapshot
)

// At is the position before the first change at or after a time.
func At(t time.Time) Position { return Position(t.UTC().Format(time.RFC3339Nano)) }

// FeedOptions choose what to read of a container's changes.
type FeedOptions struct {
	From         Position // the default is Beginning
	AllVersions  bool     // every change within retention, and not only the latest version of each document
	OmitPrevious bool     // with AllVersions, leave out Change.Previous
	PartitionKey []any    // a whole key or its first levels; nil for all
	Follow       bool     // wait for new changes, and do not end at the present
}

// Op is what a change did.
type Op string

// The operations.
const (
	OpCreate  Op = "create"
	OpReplace Op = "replace"
	OpDelete  Op = "delete"
)

// Change is one change to a document.
type Change[T any] struct {
	Seq          uint64
	Op           Op
	ID           string
	PartitionKey json.RawMessage // an array
	Time         time.Time
	Document     T        // the zero value for a delete
	Previous     *T       // with AllVersions, the version that this one supersedes
	Token        Position // resumes after this change

	TxnContinues bool // the next change belongs to the same transaction
	Snapshot     bool // part of the snapshot with which the feed began
	Expired      bool // a delete made by TTL
	// PurgedIDHash marks a delete made by purge, which has this SHA-256 of the id in place of ID and PartitionKey.
	PurgedIDHash []byte
}

func changeOf[T any](from *pb.Change) (Change[T], error) {
	change := Change[T]{
		Seq: from.Seq, Op: OpDelete, ID: from.Id, PartitionKey: json.RawMessage(from.PartitionKey), Time: time.UnixMicro(from.TimeMicros),
		Token: Position(from.Token), TxnContinues: from.TxnContinues, Snapshot: from.Snapshot, Expired: from.Expired, PurgedIDHash: from.PurgedIdHash,
	}
	switch from.Op {
	case pb.Change_CREATE:
		change.Op = OpCreate
	case pb.Change_REPLACE:
		change.Op = OpReplace
	}
	err := decode(from.Document, &change.Document)
	if len(from.Previous) > 0 {
		change.Previous = new(T)
		err = cmp.Or(err, decode(from.Previous, change.Previous))
	}
	if err != nil {
		err = fmt.Errorf("change %d, to the document %q: %w", from.Seq, from.Id, err)
	}
	return change, err
}

// Changes is a part of a feed that holds whole transactions. One without changes reports progress, every few seconds.
type Changes[T any] struct {
	Changes  []Change[T]
	Token    Position // resumes after them, and after whatever was filtered out behind them
	CaughtUp bool
}

// Feed yields a container's changes in commit order, with no gap and no repeat, and ends after an error. It resumes by
// itself when its node goes away; if it follows, it keeps trying until ctx ends. ErrGone says that the position is
// past retention.
func (c *Container[T]) Feed(ctx context.Context, options FeedOptions) iter.Seq2[Change[T], error] {
	return func(yield func(Change[T], error) bool) {
		for part, err := range c.FeedParts(ctx, options) {
			for _, change := range part.Changes {
				if !yield(change, nil) {
					return
				}
			}
			if err != nil {
				yield(Change[T]{}, err)
				return
			}
		}
	}
}

// FeedParts is [Container.Feed] for those who store their position with their results, a part at a time.
// The first part is empty and comes at once.
func (c *Container[T]) FeedParts(ctx context.Context, options FeedOptions) iter.Seq2[Changes[T], error] {
	return func(yield func(Changes[T], error) bool) {
		request, err := c.feedRequest(options)
		for again := err == nil; again; again = c.client.shouldResume(ctx, request, err) {
			err = c.client.readFeed(ctx, request, func(message *pb.Changes) (err error) {
				part := Changes[T]{Changes: make([]Change[T], len(message.Changes)), Token: Position(message.Token), CaughtUp: message.CaughtUp}
				for i, change := range message.Changes {
					if part.Changes[i], err = changeOf[T](change); err != nil {
						return err
					}
				}
				if request.Start = message.Token; !yield(part, nil) {
					return errEnough
				}
				return nil
			})
		}
		if err != nil {
			yield(Changes[T]{}, err)
		}
	}
}

func (c *Container[T]) feedRequest(options FeedOptions) (*pb.FeedRequest, error) {
	var key Option
	if len(options.PartitionKey) > 0 {
		key = PartitionKey(options.PartitionKey...)
	}
	return &pb.FeedRequest{
		Database: c.database, Container: c.name, Start: string(options.From), AllVersions: options.AllVersions,
		OmitPrevious: options.OmitPrevious, PartitionKey: key.text, Follow: options.Follow,
	}, key.err
}

var errEnough = errors.New("the reader wants no more")

// interrupted marks the error of a feed that had begun.
type interrupted struct{ error }

func (e interrupted) Unwrap() error { return e.error }

// readFeed hands on the messages of one stream. It returns nil at its end, or when handle returns errEnough.
func (c *Client) readFeed(ctx context.Context, request *pb.FeedRequest, handle func(*pb.Changes) error) error {
	messages, message, err := openStream(ctx, c, pb.FreshetClient.Feed, request)
	if err != nil {
		return err
	}
	defer messages.close()
	for {
		if err := handle(message); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
		if message, err = messages.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return interrupted{err}
		}
	}
}

// shouldResume reports, after a pause, whether a feed that ended so is to be opened again.
func (c *Client) shouldResume(ctx context.Context, request *pb.FeedRequest, err error) bool {
	failure, ok := errors.AsType[*Error](err)
	_, hadBegun := errors.AsType[interrupted](err)
	return ok && failure.transient() && c.config.RetryFor > 0 && (hadBegun || request.Follow) &&
		c.wait(ctx, c.router.current.Load(), failure, longestPause/4)
}
