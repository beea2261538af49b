package raft

import (
	"context"
	"sync"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/raft/transport"
)

// quorum asks voters whether they still follow this node. Each has at most one question outstanding.
type quorum struct {
	transport *transport.Transport

	mu     sync.Mutex
	term   uint64
	probes map[hashiraft.Server]*rounds[bool]
}

func (q *quorum) confirms(ctx context.Context, self string, servers []hashiraft.Server, term uint64) bool {
	answers := make(chan bool, len(servers))
	voters := 0
	for _, server := range servers {
		if server.Suffrage != hashiraft.Voter {
			continue
		}
		voters++
		if string(server.ID) == self {
			answers <- true
		} else {
			q.probe(server, term).join(answers)
		}
	}
	for yes, asked := 0, 0; yes <= voters/2; asked++ {
		if asked == voters {
			return false
		}
		select {
		case follows := <-answers:
			if follows {
				yes++
			}
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (q *quorum) probe(server hashiraft.Server, term uint64) *rounds[bool] {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.term != term {
		q.term, q.probes = term, map[hashiraft.Server]*rounds[bool]{}
	}
	if q.probes[server] == nil {
		q.probes[server] = &rounds[bool]{work: func() bool {
			heartbeat := hashiraft.AppendEntriesRequest{RPCHeader: q.transport.Header(), Term: term}
			var reply hashiraft.AppendEntriesResponse
			return q.transport.AppendEntries(server.ID, server.Address, &heartbeat, &reply) == nil && reply.Success && reply.Term == term
		}}
	}
	return q.probes[server]
}
