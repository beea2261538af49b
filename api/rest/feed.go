package rest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/freshetdb/freshet/api/feed"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// idleEventBytes is the most buffer that a stream keeps while it has nothing to send.
const idleEventBytes = 4 << 10

func (s *Server) readFeed(c *call) error {
	request, err := c.feedRequest()
	if err != nil {
		return err
	}
	events := eventStream{call: c}
	err = s.service.Feed(c.context(), c.container(), request, events.send)
	if !events.begun {
		return err
	}
	events.end(err)
	return nil
}

// feedRequest refuses what it does not know, because a misspelt parameter would quietly give other changes.
func (c *call) feedRequest() (wire.FeedRequest, error) {
	request, previous := wire.FeedRequest{Follow: true}, true
	texts := map[string]*string{wire.ParamFrom: &request.From, wire.ParamPartitionKey: &request.PartitionKey, wire.ParamGroup: &request.Group}
	flags := map[string]*bool{wire.ParamAllVersions: &request.AllVersions, wire.ParamPrevious: &previous, wire.ParamFollow: &request.Follow}
	query, err := url.ParseQuery(c.r.URL.RawQuery)
	if err != nil {
		return request, fault.New(fault.Invalid, "the query string is not valid: %v", err)
	}
	for name := range query {
		switch value := query.Get(name); {
		case texts[name] != nil:
			*texts[name] = value
		case flags[name] == nil:
			return request, fault.New(fault.Invalid,
				"the feed has no parameter %.80q: it takes from, allVersions, previous, partitionKey, follow and group", name)
		default:
			if *flags[name], err = strconv.ParseBool(value); err != nil {
				return request, fault.New(fault.Invalid, "the parameter %s must be true or false", name)
			}
		}
	}
	request.OmitPrevious = !previous
	request.From = cmp.Or(c.header("Last-Event-ID"), request.From)
	request.PartitionKey = cmp.Or(request.PartitionKey, c.header(wire.HeaderPartitionKey))
	return request, nil
}

// eventStream writes Server-Sent Events.
type eventStream struct {
	call   *call
	begun  bool
	buffer []byte
}

func (e *eventStream) send(batch *feed.Batch) error {
	if !e.begun {
		header := e.call.w.Header()
		header.Set("Content-Type", wire.MediaEventStream)
		header.Set("Cache-Control", "no-store")
		header.Set("X-Accel-Buffering", "no") // for nginx
		e.call.begin(http.StatusOK)
		e.begun = true
	}
	events, lastID := e.buffer[:0], []byte(nil)
	for i := range batch.Changes {
		change := &batch.Changes[i]
		events = append(append(append(events, "id: "...), change.Token...), "\ndata: "...)
		events, lastID = append(change.AppendJSON(events), "\n\n"...), change.Token
	}
	if !bytes.Equal(lastID, batch.Token) {
		// An id without data moves Last-Event-ID, and is no message.
		events = append(append(append(events, "id: "...), batch.Token...), "\n\n"...)
	}
	if e.buffer = events; batch.CaughtUp && cap(events) > idleEventBytes {
		e.buffer = nil
	}
	if _, err := e.call.w.Write(events); err != nil {
		return err
	}
	return http.NewResponseController(e.call.w).Flush()
}

// end says why the stream ends, so that a broken connection cannot pass for the end of the changes.
func (e *eventStream) end(err error) {
	event, data := wire.EventEnd, []byte("{}")
	if err != nil {
		failure := fault.From(err)
		status, code := wire.StatusOf(failure.Kind)
		event = wire.EventError
		data, _ = json.Marshal(wire.FeedError{Error: wire.Error{Code: code, Message: failure.Message}, Status: status}) // it always encodes
	}
	_, _ = fmt.Fprintf(e.call.w, "event: %s\ndata: %s\n\n", event, data) // a client that has gone needs no answer
}
