package raft

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/internal/wait"
	"github.com/freshetdb/freshet/raft/transport"
)

const repeatInterval = time.Minute

// report logs one line when the leader changes, and one when a member falls silent or returns. It overlooks what
// lasts less than a request's patience.
func (n *Node) report() {
	logger, leader, silent := n.config.Logger, "", map[string]bool{}
	for wait.For(n.running, n.config.ElectionTimeout) {
		current := n.leaders.current.Load()
		lasting := time.Since(current.since) > n.config.patience()
		switch {
		case current.leader.ID == leader, n.alone():
		case current.leader.ID != "":
			leader = current.leader.ID
			logger.Info("the cluster has a leader", "leader", leader, "term", n.raft.CurrentTerm())
		case lasting:
			leader = ""
			logger.Warn("this node knows no leader: it is cut off or removed, or most voters are down")
		}
		if current.leader.ID != n.ID() || !lasting {
			continue
		}
		for _, member := range n.Members() {
			away := member.Silent && time.Since(n.transport.Contact(member.ID).Time) > n.config.patience()
			if away && !silent[member.ID] {
				logger.Warn("a member does not answer", "member", member.ID, "address", member.Address)
			} else if !away && silent[member.ID] {
				logger.Info("a member answers again", "member", member.ID)
			}
			silent[member.ID] = away
		}
	}
}

// libraryLogger passes the library's messages on: its errors as warnings, each at most once a minute, the rest for debugging.
func libraryLogger(ctx context.Context, logger *slog.Logger) hclog.Logger {
	intercepted := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	intercepted.RegisterSink(&logSink{ctx: ctx, logger: logger, warned: map[string]time.Time{}})
	return intercepted
}

type logSink struct {
	ctx    context.Context // nothing is logged after it ends
	logger *slog.Logger

	mu     sync.Mutex
	warned map[string]time.Time
}

func (s *logSink) Accept(_ string, level hclog.Level, message string, args ...any) {
	if s.ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	severity := slog.LevelDebug
	if level >= hclog.Error && !isRoutine(message, args) && time.Since(s.warned[message]) > repeatInterval {
		severity, s.warned[message] = slog.LevelWarn, time.Now()
	}
	s.logger.Log(s.ctx, severity, "raft: "+message, args...)
}

// isRoutine picks out what an absent peer, a lost election or a follower in need of a snapshot brings about.
func isRoutine(message string, args []any) bool {
	switch message {
	case "failed to accept connection", "failed to decode incoming command", "failed to flush response",
		"failed to heartbeat to", "failed to appendEntries to", "failed to make requestVote RPC",
		"peer has newer term, stopping replication":
		return true
	}
	return slices.ContainsFunc(args, func(arg any) bool {
		err, _ := arg.(error)
		return errors.Is(err, transport.ErrUnreachable) || errors.Is(err, hashiraft.ErrLogNotFound)
	})
}
