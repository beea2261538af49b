package raft

import (
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/raft/logstore"
)

// The library opens a snapshot by the id that List gave, to send it, or by the id of its sink, to restore it.
const (
	snapshotToSend   = "checkpoint"
	snapshotReceived = "received"
)

// snapshots is a hashiraft.SnapshotStore that stores only a marker. The state that it sends may be newer than the
// marker; the follower then skips the entries in between.
type snapshots struct {
	log     *logstore.Store
	applier *applier

	sending  atomic.Int32
	lastSent atomic.Pointer[time.Time]
	lastSize atomic.Int64
}

func (s *snapshots) meta() *hashiraft.SnapshotMeta {
	marker := s.log.Marker()
	return &hashiraft.SnapshotMeta{
		Version: hashiraft.SnapshotVersionMax, ID: snapshotToSend, Index: marker.Index, Term: marker.Term,
		Configuration: hashiraft.Configuration{Servers: marker.Members}, ConfigurationIndex: marker.MembersIndex,
	}
}

func (s *snapshots) List() ([]*hashiraft.SnapshotMeta, error) {
	if meta := s.meta(); meta.Index > 0 {
		return []*hashiraft.SnapshotMeta{meta}, nil
	}
	return nil, nil
}

func (s *snapshots) Open(id string) (*hashiraft.SnapshotMeta, io.ReadCloser, error) {
	meta := s.meta() // before the state, which must not be the older of the two
	if id == snapshotReceived {
		return meta, io.NopCloser(strings.NewReader("")), nil
	}
	state, size, err := s.applier.machine.OpenSnapshot()
	if err != nil {
		return nil, nil, err
	}
	meta.Size = size
	s.lastSize.Store(size)
	s.sending.Add(1)
	return meta, outgoingState{state, s}, nil
}

// sentWithin reports whether a follower is receiving the state, or was a short time ago.
func (s *snapshots) sentWithin(d time.Duration) bool {
	last := s.lastSent.Load()
	return s.sending.Load() > 0 || last != nil && time.Since(*last) < d
}

type outgoingState struct {
	io.ReadCloser
	store *snapshots
}

func (o outgoingState) Close() error {
	o.store.lastSent.Store(new(time.Now()))
	o.store.sending.Add(-1)
	return o.ReadCloser.Close()
}

func (s *snapshots) Create(_ hashiraft.SnapshotVersion, index, term uint64, members hashiraft.Configuration, membersIndex uint64,
	_ hashiraft.Transport,
) (hashiraft.SnapshotSink, error) {
	position := logstore.Position{Index: index, Term: term}
	return &sink{store: s, marker: logstore.Marker{Position: position, Members: members.Servers, MembersIndex: membersIndex}}, nil
}

// sink writes a marker when it is closed. Whatever is written to it is a leader's state, and goes straight to the machine.
type sink struct {
	store  *snapshots
	marker logstore.Marker
	local  bool

	pipe     *io.PipeWriter
	restored chan error
}

func (s *sink) ID() string { return snapshotReceived }

func (s *sink) startRestoring() {
	if s.pipe != nil {
		return
	}
	var state *io.PipeReader
	state, s.pipe = io.Pipe()
	s.restored = make(chan error, 1)
	go func() {
		err := s.store.applier.restore(s.marker.Index, state)
		state.CloseWithError(err)
		s.restored <- err
	}()
}

func (s *sink) Write(p []byte) (int, error) {
	s.startRestoring()
	return s.pipe.Write(p)
}

func (s *sink) Cancel() error {
	if s.pipe == nil {
		return nil
	}
	s.pipe.CloseWithError(errors.New("the leader's snapshot broke off"))
	return <-s.restored
}

func (s *sink) Close() error {
	record := s.store.log.Mark
	if !s.local {
		s.startRestoring()
		if err := errors.Join(s.pipe.Close(), <-s.restored); err != nil {
			return err
		}
		record = s.store.log.Install
	}
	s.marker.Applied = s.store.applier.inMachine.Load()
	if err := s.store.applier.checkpoint(); err != nil {
		return err
	}
	return record(s.marker)
}

// noState is a snapshot of the local machine, which keeps its own state.
type noState struct{}

func (noState) Persist(to hashiraft.SnapshotSink) error {
	to.(*sink).local = true
	return nil
}

func (noState) Release() {}
