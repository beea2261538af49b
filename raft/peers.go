package raft

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/raft/logstore"
	"github.com/freshetdb/freshet/raft/transport"
)

// What a node can ask of the leader.
const (
	pathPropose   = "/propose"
	pathCommitted = "/committed"
	pathMembers   = "/members"
	pathSurvey    = "/survey"
)

const maxRequestBytes = MaxCommandBytes + 1024

// answer is the leader's reply to a request.
type answer struct {
	Entry   logstore.Position
	Members []Member
	Err     error
}

// wireAnswer is an answer as it is sent.
type wireAnswer struct {
	Entry     logstore.Position `json:"entry"`
	Members   []Member          `json:"members,omitempty"`
	NotLeader bool              `json:"notLeader,omitempty"`
	Fault     *fault.Error      `json:"fault,omitempty"`
}

func (n *Node) servePeers() {
	mux := http.NewServeMux()
	mux.Handle("POST "+pathPropose, peerHandler(n.commitForPeer))
	mux.Handle("POST "+pathCommitted, peerHandler(func(ctx context.Context, _ []byte) answer { return n.confirmCommitted(ctx) }))
	mux.Handle("POST "+pathMembers, peerHandler(func(ctx context.Context, body []byte) answer {
		var c change
		if err := json.Unmarshal(body, &c); err != nil {
			return answer{Err: err}
		}
		return n.changeAsLeader(ctx, c)
	}))
	mux.Handle("POST "+pathSurvey, peerHandler(func(context.Context, []byte) answer { return n.surveyAsLeader() }))
	server := http.Server{Handler: mux, ErrorLog: slog.NewLogLogger(n.config.Logger.Handler(), slog.LevelWarn)}
	_ = server.Serve(n.port.Listener(transport.Requests)) // returns when the port closes
}

func (n *Node) commitForPeer(ctx context.Context, data []byte) answer {
	// An entry that cannot be decoded would halt every node.
	if err := new(envelope).decode(data); err != nil {
		return answer{Err: fault.New(fault.Unavailable, "the leader refuses this node's entry: %v", err)}
	}
	if err := n.checkSpace(len(data)); err != nil {
		return answer{Err: err}
	}
	return n.commit(ctx, data)
}

type peerHandler func(ctx context.Context, body []byte) answer

func (h peerHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	a := answer{Err: err}
	if err == nil {
		a = h(r.Context(), body)
	}
	wire := wireAnswer{Entry: a.Entry, Members: a.Members, NotLeader: errors.Is(a.Err, errNotLeader)}
	if a.Err != nil {
		wire.Fault = fault.From(a.Err)
	}
	_ = json.NewEncoder(w).Encode(wire) // a peer that has gone treats the outcome as unknown
}

// peerClient sends requests to other nodes.
type peerClient struct{ http http.Transport }

type peerKey struct{}

func newPeerClient(port *transport.Port) *peerClient {
	return &peerClient{http.Transport{
		DisableCompression: true, MaxIdleConnsPerHost: 4, IdleConnTimeout: time.Minute,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return port.Dial(ctx, ctx.Value(peerKey{}).(transport.Peer), transport.Requests)
		},
	}}
}

// ask answers errNotLeader if the request was certainly not carried out, and fault.OutcomeUnknown if no reply came.
func (c *peerClient) ask(ctx context.Context, peer transport.Peer, path string, body []byte) answer {
	connected := false
	ctx = httptrace.WithClientTrace(context.WithValue(ctx, peerKey{}, peer), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected = true },
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+peer.ID+path, bytes.NewReader(body))
	if err != nil {
		return answer{Err: err}
	}
	response, err := c.http.RoundTrip(request)
	// net/http dials again only after an attempt that wrote nothing.
	if err != nil && (!connected || errors.Is(err, transport.ErrUnreachable)) {
		return answer{Err: errNotLeader}
	}
	var wire wireAnswer
	if err == nil {
		defer response.Body.Close()
		if body, err = io.ReadAll(response.Body); err == nil {
			err = json.Unmarshal(body, &wire)
		}
	}
	switch {
	case err != nil:
		return answer{Err: errUnknown(fmt.Errorf("no reply from the leader: %w", err))}
	case wire.NotLeader:
		return answer{Err: errNotLeader}
	case wire.Fault != nil:
		return answer{Err: wire.Fault}
	}
	return answer{Entry: wire.Entry, Members: wire.Members}
}
