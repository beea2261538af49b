package traffic

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"time"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/cluster/history"
	"github.com/freshetdb/freshet/test/feed/record"
	"github.com/freshetdb/freshet/test/suite"
)

const (
	eventPause     = 25 * time.Millisecond
	subscriberAway = 200 * time.Millisecond
)

// startEvents starts a writer, two subscribers and a group of two.
func (tr *Traffic) startEvents() {
	tr.events = &record.Recorder{Database: history.Database, Container: history.Events, Client: func() *restclient.Client {
		endpoints := tr.cluster.Endpoints()
		return endpoints[rand.IntN(len(endpoints))].REST
	}}
	writing := tr.newRandom()
	tr.clients.Go(func() { tr.events.Write(tr.running, writing, eventPause) })
	group := tr.events.Subscribe(wire.FeedRequest{AllVersions: true, Group: "workers"})
	tr.subscribers = []*record.Subscriber{group, tr.events.Subscribe(wire.FeedRequest{AllVersions: true}), tr.events.Subscribe(wire.FeedRequest{})}
	for _, subscriber := range append(tr.subscribers, group) {
		random := tr.newRandom()
		tr.clients.Go(func() {
			if err := subscriber.Follow(tr.running, random, subscriberAway); err != nil {
				tr.surprise(err)
			}
		})
	}
}

func (tr *Traffic) finishEvents() {
	ctx, cancel := context.WithTimeout(tr.t.Context(), 2*time.Minute)
	defer cancel()
	for _, subscriber := range tr.subscribers {
		expect.NoError(tr.t, subscriber.Finish(ctx))
	}
	suite.Eventually(tr.t, "the events are exported", func() (err error) {
		tr.history.Events, err = tr.events.History(ctx)
		return err
	})
}

// WholeFeed returns every change of a container, as one node has it.
func WholeFeed(ctx context.Context, container restclient.Container) (changes []wire.FeedChange, err error) {
	feed, err := container.Feed(ctx, wire.FeedRequest{AllVersions: true, OmitPrevious: true})
	if err != nil {
		return nil, err
	}
	defer feed.Close()
	for {
		change, err := NextChange(feed)
		if errors.Is(err, io.EOF) {
			return changes, nil
		} else if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
}

// NextChange reads a stream up to its next change.
func NextChange(feed *restclient.Feed) (change wire.FeedChange, err error) {
	var event restclient.FeedEvent
	for len(event.Change) == 0 {
		if event, err = feed.Next(); err != nil {
			return change, err
		}
	}
	err = json.Unmarshal(event.Change, &change)
	return change, err
}

func (tr *Traffic) readFeeds() map[string][][]wire.FeedChange {
	feeds := map[string][][]wire.FeedChange{}
	for _, container := range []string{history.Registers, history.Accounts, history.Events} {
		for _, node := range tr.cluster.Nodes {
			var changes []wire.FeedChange
			suite.Eventually(tr.t, "the whole feed is read", func() (err error) {
				changes, err = WholeFeed(tr.t.Context(), node.REST.Container(history.Database, container))
				return err
			})
			feeds[container] = append(feeds[container], changes)
		}
	}
	return feeds
}
