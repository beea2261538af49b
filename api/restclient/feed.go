package restclient

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	feedBufferBytes = 256 << 10
	// feedSilence is several heartbeats: after it, the node or the way to it is dead.
	feedSilence = 30 * time.Second
)

// FeedEvent is a change, or progress alone. Its slices are valid until the next call of Feed.Next.
type FeedEvent struct {
	Change []byte // a wire.FeedChange as JSON, or empty
	Token  []byte
}

// Feed is an open stream of changes, for one goroutine.
type Feed struct {
	body   io.Closer
	reader *bufio.Reader
	event  FeedEvent
	long   []byte
}

// Feed opens a stream of the container's changes. The caller closes it.
func (c Container) Feed(ctx context.Context, request wire.FeedRequest) (*Feed, error) {
	query := url.Values{
		wire.ParamFrom:         {request.From},
		wire.ParamAllVersions:  {strconv.FormatBool(request.AllVersions)},
		wire.ParamPrevious:     {strconv.FormatBool(!request.OmitPrevious)},
		wire.ParamPartitionKey: {request.PartitionKey},
		wire.ParamFollow:       {strconv.FormatBool(request.Follow)},
		wire.ParamGroup:        {request.Group},
	}
	ctx, cancel := context.WithCancel(ctx)
	body := &watchedBody{cancel: cancel, silence: time.AfterFunc(feedSilence, cancel)}
	response, err := c.client.Do(ctx, http.MethodGet, c.path()+"/feed?"+query.Encode(), nil, nil) //nolint:bodyclose // Feed.Close does
	if body.silence.Stop(); err != nil {
		cancel()
		return nil, err
	}
	body.ReadCloser = response.Body
	return &Feed{body: body, reader: bufio.NewReaderSize(body, feedBufferBytes)}, nil
}

// watchedBody fails a read that waits too long.
type watchedBody struct {
	io.ReadCloser
	silence *time.Timer
	cancel  context.CancelFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.silence.Reset(feedSilence)
	defer b.silence.Stop()
	return b.ReadCloser.Read(p)
}

func (b *watchedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

// Next returns the next event. The error is io.EOF only if the node has said that the stream is complete.
func (f *Feed) Next() (FeedEvent, error) {
	var name string
	for f.event.Change = f.event.Change[:0]; ; {
		line, err := f.line()
		if err != nil {
			return FeedEvent{}, fault.New(fault.Unavailable, "the feed was cut off: %v", err)
		}
		switch field, value, _ := bytes.Cut(line, []byte(": ")); string(field) {
		case "id":
			f.event.Token = append(f.event.Token[:0], value...)
		case "data":
			f.event.Change = append(f.event.Change, value...)
		case "event":
			name = string(value)
		case "":
			return f.event, endOf(name, f.event.Change)
		}
	}
}

func endOf(event string, data []byte) error {
	switch event {
	case wire.EventEnd:
		return io.EOF
	case wire.EventError:
		var failure wire.FeedError
		if err := json.Unmarshal(data, &failure); err != nil {
			return err
		}
		return fault.New(wire.Kind(failure.Status), "%s", failure.Message)
	}
	return nil
}

func (f *Feed) line() ([]byte, error) {
	line, err := f.reader.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		f.long = append(f.long[:0], line...)
		line, err = f.reader.ReadBytes('\n')
		f.long = append(f.long, line...)
		line = f.long
	}
	return bytes.TrimSuffix(line, []byte("\n")), err
}

// Drained reports whether Next would have to wait for the network.
func (f *Feed) Drained() bool { return f.reader.Buffered() == 0 }

// Close ends the stream. A member of a group stays one until it leaves.
func (f *Feed) Close() error { return f.body.Close() }

// Acknowledge reports a member's progress.
func (c Container) Acknowledge(ctx context.Context, group string, done wire.Acknowledgement) error {
	return c.client.Call(ctx, http.MethodPost, c.path()+GroupPath(group)+"/acknowledge", done, nil)
}

// GroupPath returns the escaped path of a consumer group, below that of its container.
func GroupPath(group string) string { return "/groups/" + url.PathEscape(group) }
