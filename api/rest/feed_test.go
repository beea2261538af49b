package rest_test

import (
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

const feedContainer = "/dbs/shop/colls/orders"

type feedNode struct {
	t      *testing.T
	url    string
	client *restclient.Client
}

func (n feedNode) post(path string, body, answer any) {
	n.t.Helper()
	if err := n.client.Call(n.t.Context(), http.MethodPost, path, body, answer); err != nil {
		n.t.Fatal(err)
	}
}

func startFeedNode(t *testing.T) feedNode {
	running := nodetest.Start(t, node.Config{})
	n := feedNode{t, running.URL, restclient.New(running.URL, string(running.Key))}
	for _, made := range [][2]string{{"/dbs", "shop"}, {"/dbs/shop/colls", "orders"}, {feedContainer + "/docs", "a"}, {feedContainer + "/docs", "b"}} {
		n.post(made[0], map[string]string{"id": made[1]}, nil)
	}
	return n
}

func (n feedNode) get(path string, header http.Header) (string, error) {
	response, err := n.client.Do(n.t.Context(), http.MethodGet, path, header, nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.Header.Get("Content-Type") + "\n" + string(body), err
}

func (n feedNode) withKey(key auth.Key) feedNode {
	n.post("/keys", key, &key)
	return feedNode{n.t, n.url, restclient.New(n.url, string(key.Secret))}
}

func TestFeedEventsResumeByLastEventID(t *testing.T) {
	n := startFeedNode(t)
	const path, position, change = feedContainer + "/feed?follow=false&from=beginning", `id: \S+\n\n`, `id: (\S+)\ndata: \{"seq":(\d).*\}\n\n`
	events, err := n.get(path, nil)
	whole := regexp.MustCompile(`^text/event-stream\n` + position + change + change + `event: end\ndata: \{\}\n\n$`).FindStringSubmatch(events)
	if err != nil || whole == nil {
		t.Fatalf("got %s, %v", events, err)
	}
	events, err = n.get(path, http.Header{"Last-Event-ID": {whole[1]}})
	if rest := regexp.MustCompile(change).FindAllStringSubmatch(events, -1); err != nil || len(rest) != 1 || rest[0][2] != "2" {
		t.Fatalf("got %s, %v", events, err)
	}
	for _, query := range []string{"allversions=true", "follow=perhaps", "partitionKey=a", "from=%zz"} {
		if _, err := n.get(feedContainer+"/feed?"+query, nil); !errors.Is(err, fault.Invalid) {
			t.Errorf("%s: got %v", query, err)
		}
	}
}

func TestFeedRights(t *testing.T) {
	t.Parallel()
	n := startFeedNode(t)
	n.post("/dbs", map[string]string{"id": "other"}, nil)
	if _, err := n.get(feedContainer+"/feed?follow=false&group=g", nil); err != nil {
		t.Fatal(err)
	}
	reader, stranger := n.withKey(auth.Key{Name: "reader", ReadOnly: true}), n.withKey(auth.Key{Name: "stranger", Database: "other"})
	for _, refused := range []struct {
		feedNode
		method, path string
	}{
		{stranger, "GET", "/feed"}, {stranger, "GET", "/groups"}, {reader, "GET", "/feed?group=g"},
		{reader, "POST", "/groups/g/reset"}, {reader, "POST", "/groups/g/acknowledge"}, {reader, "DELETE", "/groups/g"},
	} {
		if err := refused.client.Call(t.Context(), refused.method, feedContainer+refused.path, struct{}{}, nil); !errors.Is(err, fault.Forbidden) {
			t.Errorf("%s %s: got %v", refused.method, refused.path, err)
		}
	}
	for caller, want := range map[feedNode]int{reader: 1, stranger: 0} {
		var result struct{ Rows [][]any }
		if caller.post("/sql", wire.SQLRequest{SQL: "FROM sys.feed_groups"}, &result); len(result.Rows) != want {
			t.Errorf("got %v, want %d rows", result.Rows, want)
		}
	}

	stream, err := reader.client.Container("shop", "orders").Feed(t.Context(), wire.FeedRequest{Follow: true})
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	for err = n.client.Call(t.Context(), http.MethodDelete, "/keys/reader", nil, nil); err == nil; {
		_, err = stream.Next()
	}
	if !errors.Is(err, fault.Unauthorized) || !strings.Contains(err.Error(), "key") {
		t.Fatalf("after its key was revoked the stream ended with %v", err)
	}
}
