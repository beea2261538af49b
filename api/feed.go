package api

import (
	"context"

	"github.com/freshetdb/freshet/api/feed"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
)

// Feed hands batches of whole transactions to deliver, in commit order and in the caller's goroutine. It returns nil
// at the present unless the request follows, and otherwise only an error: deliver's, the cause of ctx, or a fault.
// The first batch is empty and comes at once.
//
// With a group it joins as a member, which needs the right to write. The consumer then passes the token of what it
// has handled, of empty batches too, to Acknowledge. It stays a member after Feed has returned, until it leaves or
// its lease runs out.
func (s *Service) Feed(ctx context.Context, name Name, request wire.FeedRequest, deliver func(*feed.Batch) error) error {
	find := s.Container
	if request.Group != "" {
		find = s.containerToChange
	}
	c, err := find(ctx, name)
	if err != nil {
		return err
	}
	return s.feeds.Read(ctx, c, request, func(batch *feed.Batch) error {
		// Nothing that is committed after a key's revocation may reach it.
		if err := s.allowRead(ctx, c.Database); err != nil {
			return err
		}
		return deliver(batch)
	})
}

// Poll returns a page of the changes in a part of a container, for Cosmos DB's change feed.
func (s *Service) Poll(ctx context.Context, name Name, scope ScopeText, request feed.PollRequest) (*docstore.Container, feed.Page, error) {
	c, err := s.Container(ctx, name)
	if err == nil {
		request.Scope, err = scope.Parse(c)
	}
	if err != nil {
		return nil, feed.Page{}, err
	}
	page, err := s.feeds.Poll(ctx, c, request)
	return c, page, err
}

// StopFeeds ends every stream of the feed with fault.Unavailable, so that a node that stops need not wait for them.
func (s *Service) StopFeeds() { s.feeds.Stop() }

// feedCluster shows the service to the streams.
type feedCluster struct{ service *Service }

func (f feedCluster) Confirm(ctx context.Context, c *docstore.Container) error {
	_, err := f.service.viewToRead(linearizable(ctx), c.Database)
	return err
}

func (f feedCluster) Propose(ctx context.Context, command []byte) error {
	_, err := f.service.change(ctx, command)
	return err
}
