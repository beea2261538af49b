package connect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/freshetdb/freshet/query/spark/connect/wire"
)

// Query is Spark SQL, which is sent as it is.
type Query struct {
	SQL string
	// Sources are files that SQL names as tables. No two queries may share a name.
	Sources  map[string]*wire.Relation_Source
	TimeZone string
}

func (q Query) relation() *wire.Relation {
	root := &wire.Relation{Sql: &wire.Relation_Sql{Query: q.SQL}}
	if len(q.Sources) == 0 {
		return root
	}
	with := &wire.Relation_With{Root: root}
	for name, source := range q.Sources {
		read := &wire.Relation{Read: &wire.Relation_Read{Source: source}}
		with.Aliases = append(with.Aliases, &wire.Relation{Alias: &wire.Relation_Alias{Input: read, Name: name}})
	}
	return &wire.Relation{With: with}
}

// Stream is the result of a running query.
type Stream struct {
	client   *Client
	ctx      context.Context //nolint:containedctx // the query lives within it
	cancel   context.CancelCauseFunc
	finished func() bool // calls off the interruption
	call     grpc.ClientStream

	reader        *ipc.Reader // of the message in hand
	read, claimed int64       // rows so far, and how many the messages so far say they have
}

// Run starts a query and waits for its first message. The caller must close the Stream.
func (c *Client) Run(ctx context.Context, query Query) (*Stream, error) {
	stream, err := c.start(ctx, query)
	// The server may have closed an idle session, or restarted between the two calls.
	for retries := 0; errors.Is(err, errSessionGone) && retries < 2; retries++ {
		stream, err = c.start(ctx, query)
	}
	return stream, err
}

func (c *Client) start(ctx context.Context, query Query) (*Stream, error) {
	s := &Stream{client: c}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	c.mu.Lock()
	if c.streams != nil {
		c.streams[s] = struct{}{}
	} else {
		s.cancel(errClosing())
	}
	c.mu.Unlock()
	if err := s.send(query); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Stream) send(query Query) error {
	c := s.client
	request, err := c.configure(s.ctx, query.TimeZone)
	if err != nil {
		return err
	}
	request.OperationId, request.Plan = uuid.NewString(), &wire.ExecuteRequest_Plan{Root: query.relation()}
	s.call, err = c.conn.NewStream(metadata.NewOutgoingContext(s.ctx, c.headers), &grpc.StreamDesc{ServerStreams: true}, wire.Execute)
	if err != nil {
		return c.failure(s.ctx, err)
	}
	// Hanging up does not stop a job: the server would notice only when it next had rows to send.
	s.finished = context.AfterFunc(s.ctx, func() { c.interrupt(request) })
	if err := errors.Join(s.call.SendMsg(request), s.call.CloseSend()); err != nil && !errors.Is(err, io.EOF) {
		return c.failure(s.ctx, err)
	}
	if err = s.receive(); errors.Is(err, io.EOF) {
		return errors.New("a result from Spark has no columns")
	}
	return err
}

// receive takes the next message that holds a batch.
func (s *Stream) receive() error {
	var response wire.ExecuteResponse
	for response.GetBatch() == nil {
		if err := s.call.RecvMsg(&response); err != nil {
			if errors.Is(err, io.EOF) {
				s.finished()
			}
			return s.client.failure(s.ctx, err)
		}
	}
	batch := response.GetBatch()
	if batch.Offset != nil && batch.GetOffset() != s.read {
		return fmt.Errorf("a batch from Spark starts at row %d, and the result so far has %d", batch.GetOffset(), s.read)
	}
	reader, err := ipc.NewReader(bytes.NewReader(batch.GetData()))
	if err != nil {
		return errUnreadable(err)
	}
	if s.reader != nil {
		defer s.reader.Release()
		if !reader.Schema().Equal(s.reader.Schema()) {
			err = errors.New("a result from Spark changes its columns")
		}
	}
	s.reader, s.claimed = reader, s.claimed+batch.GetRows()
	return err
}

// errUnreadable does not wrap its cause, which may be io.EOF and must not pass for the end of the result.
func errUnreadable(cause error) error {
	return errors.New("read a batch from Spark: " + cause.Error())
}

// Schema is that of every batch.
func (s *Stream) Schema() *arrow.Schema { return s.reader.Schema() }

// Next returns a batch that is valid until the next call, or io.EOF after the last.
func (s *Stream) Next() (arrow.RecordBatch, error) {
	for s.ctx.Err() == nil {
		switch {
		case s.reader.Next():
			if batch := s.reader.RecordBatch(); batch.NumRows() > 0 {
				s.read += batch.NumRows()
				return batch, nil
			}
		case s.reader.Err() != nil:
			return nil, errUnreadable(s.reader.Err())
		case s.read != s.claimed:
			return nil, fmt.Errorf("a result from Spark has %d rows so far, and claims %d", s.read, s.claimed)
		default:
			if err := s.receive(); err != nil {
				return nil, err
			}
		}
	}
	return nil, context.Cause(s.ctx)
}

// Close stops the query, if it is still running.
func (s *Stream) Close() {
	s.cancel(nil)
	if s.reader != nil {
		s.reader.Release()
		s.reader = nil
	}
	s.client.mu.Lock()
	defer s.client.mu.Unlock()
	delete(s.client.streams, s)
}
