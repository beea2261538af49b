package client

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

// stream is the answers to one streaming call.
type stream[Response any] struct {
	client   *Client
	ctx      context.Context
	messages grpc.ServerStreamingClient[Response]
	close    func()
}

// openStream returns a stream with its first message. Until that has come, the call can be repeated elsewhere.
func openStream[Request, Response any](ctx context.Context, c *Client,
	method func(pb.FreshetClient, context.Context, *Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Response], error), request *Request,
) (s *stream[Response], first *Response, err error) {
	err = c.retry(ctx, harmless, func(l *link, _ time.Duration) (err error) {
		if err := l.use(); err != nil {
			return err
		}
		open, cancel := context.WithCancel(ctx)
		s = &stream[Response]{client: c, ctx: ctx, close: sync.OnceFunc(func() {
			cancel()
			l.release()
		})}
		if s.messages, err = method(l, open, request); err == nil {
			first, err = s.messages.Recv()
		}
		if err != nil {
			s.close()
		}
		return err
	})
	return s, first, err
}

// next returns io.EOF after the last message.
func (s *stream[Response]) next() (*Response, error) {
	message, err := s.messages.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, s.client.conclude(s.ctx, asError(err))
	}
	return message, err
}
