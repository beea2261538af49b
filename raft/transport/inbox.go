package transport

import (
	"io"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/raft/logstore"
)

// Inbox carries messages to the library's main loop. It passes on only what the leader could have sent, but fits it to
// a log whose start is gone, and tells of commits sooner than the leader's next message would.
type Inbox struct {
	in     <-chan raft.RPC
	out    chan raft.RPC
	closed <-chan struct{}
	hinted chan struct{}

	mu        sync.Mutex
	committed logstore.Position
}

func newInbox(in <-chan raft.RPC, closed <-chan struct{}) *Inbox {
	return &Inbox{in: in, out: make(chan raft.RPC), closed: closed, hinted: make(chan struct{}, 1)}
}

// Committed notes that the leader of a term has committed an entry of that term.
func (b *Inbox) Committed(entry logstore.Position) {
	b.mu.Lock()
	if entry.Index > b.committed.Index {
		b.committed = entry
	}
	b.mu.Unlock()
	select {
	case b.hinted <- struct{}{}:
	default:
	}
}

func (b *Inbox) committedIn(term uint64) uint64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.committed.Term != term {
		return 0
	}
	return b.committed.Index
}

// Campaign makes the node stand for election at once.
func (b *Inbox) Campaign() {
	b.inject(&raft.TimeoutNowRequest{RPCHeader: raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax}})
}

func (b *Inbox) inject(command any) {
	b.deliver(raft.RPC{Command: command, RespChan: make(chan raft.RPCResponse, 1)})
}

func (b *Inbox) deliver(rpc raft.RPC) {
	select {
	case b.out <- rpc:
	case <-b.closed:
	}
}

// Run delivers messages to the node until the port closes. The library reads every entry into memory as soon as it
// learns that it is committed, so it is told of none past ceiling; a later message makes up for that.
func (b *Inbox) Run(node *raft.Raft, log *logstore.Store, ceiling func() uint64) {
	var latest raft.AppendEntriesRequest // its PrevLogEntry is moved past its entries
	for {
		select {
		case rpc := <-b.in:
			switch req := rpc.Command.(type) {
			case *raft.AppendEntriesRequest:
				skipDiscarded(req, log.Floor())
				through := req.PrevLogEntry + uint64(len(req.Entries))
				// Past what this message matches, the local log may still hold entries of a deposed leader.
				req.LeaderCommitIndex = min(max(req.LeaderCommitIndex, b.committedIn(req.Term)), through, ceiling())
				latest = *req
				latest.PrevLogEntry, latest.Entries = through, nil
			case *raft.InstallSnapshotRequest:
				if req.LastLogIndex <= node.AppliedIndex() {
					go decline(rpc, max(req.Term, node.CurrentTerm()))
					continue
				}
			}
			b.deliver(rpc)
		case <-b.hinted:
			// If the entry has yet to arrive, the message that brings it will commit it.
			if index := b.committedIn(latest.Term); index > latest.LeaderCommitIndex && index <= latest.PrevLogEntry {
				latest.LeaderCommitIndex = min(index, ceiling())
				notice := latest
				notice.PrevLogEntry, notice.PrevLogTerm = index, latest.Term
				b.inject(&notice)
			}
		case <-b.closed:
			return
		}
	}
}

// skipDiscarded drops the entries at or below the floor. They are committed, so they match, but the library would
// refuse the message for want of them.
func skipDiscarded(req *raft.AppendEntriesRequest, floor logstore.Position) {
	if req.PrevLogEntry < floor.Index {
		req.Entries = req.Entries[min(floor.Index-req.PrevLogEntry, uint64(len(req.Entries))):]
		req.PrevLogEntry, req.PrevLogTerm = floor.Index, floor.Term
	}
}

// decline acknowledges a snapshot that the node is already past. The library would go back to it.
func decline(rpc raft.RPC, term uint64) {
	_, err := io.Copy(io.Discard, rpc.Reader)
	rpc.Respond(&raft.InstallSnapshotResponse{Term: term, Success: err == nil}, err)
}
