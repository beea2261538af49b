package logstore

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

const (
	stateName      = "state"
	stateMagic     = "FRESHSTA"
	slotSize       = 32 << 10
	slotHeaderSize = 20
)

// Position names an entry.
type Position struct {
	Index uint64 `json:"index"`
	Term  uint64 `json:"term"`
}

// Marker says that the state machine durably holds every entry up to a position, and who the members were then.
type Marker struct {
	Position
	// Applied is the least index that the machine reports from now on. Not every entry reaches it.
	Applied      uint64        `json:"applied"`
	Members      []raft.Server `json:"members"`
	MembersIndex uint64        `json:"membersIndex"`
}

// state is immutable once published.
type state struct {
	Node    string            `json:"node"`
	Numbers map[string]uint64 `json:"numbers"`
	Values  map[string][]byte `json:"values"`
	Marker  Marker            `json:"marker"`
	Floor   Position          `json:"floor"`
}

// stateFile holds the state twice. The copies are written in turn, so one survives a torn write or later damage.
type stateFile struct {
	mu      sync.Mutex
	file    File
	spare   int // the slot to write first: the other one is known to be whole
	current atomic.Pointer[state]
}

func createState(d folder) (*stateFile, error) {
	initial := &state{Node: strings.ToLower(rand.Text()[:12]), Numbers: map[string]uint64{}, Values: map[string][]byte{}}
	slot, err := encodeSlot(initial)
	if err != nil {
		return nil, err
	}
	content := make([]byte, 2*slotSize)
	copy(content, slot)
	copy(content[slotSize:], slot)
	f := &stateFile{}
	f.current.Store(initial)
	f.file, err = d.create(stateName, content)
	return f, err
}

func openState(d folder) (*stateFile, error) {
	file, err := d.fs.Open(d.path(stateName), 0)
	if err != nil {
		return nil, err
	}
	f := &stateFile{file: file}
	if err := f.load(d.path(stateName)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// load takes the first whole slot. If both are whole and differ, the update that parted them was never acknowledged.
func (f *stateFile) load(path string) error {
	content := make([]byte, 2*slotSize)
	if _, err := f.file.ReadAt(content, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for i := range 2 {
		slot := content[i*slotSize:][:slotSize]
		length := le.Uint32(slot[16:])
		if !wholeSlot(slot) {
			continue
		}
		if version := le.Uint32(slot[12:]); version != formatVersion {
			return newerFormat(path, version)
		}
		loaded := &state{}
		if err := json.Unmarshal(slot[slotHeaderSize:][:length], loaded); err != nil {
			return &CorruptionError{path, int64(i * slotSize), err.Error()}
		}
		f.spare = 1 - i
		f.current.Store(loaded)
		return nil
	}
	return &CorruptionError{path, 0, "both copies of the state fail their checksums"}
}

func wholeSlot(slot []byte) bool {
	length := le.Uint32(slot[16:])
	return string(slot[:8]) == stateMagic && length <= slotSize-slotHeaderSize &&
		le.Uint32(slot[8:]) == crc32.Checksum(slot[12:slotHeaderSize+length], castagnoli)
}

func encodeSlot(s *state) ([]byte, error) {
	body, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	if len(body) > slotSize-slotHeaderSize {
		return nil, fmt.Errorf("the Raft state takes %d bytes, but has room for %d", len(body), slotSize-slotHeaderSize)
	}
	slot := le.AppendUint32([]byte(stateMagic), 0)
	slot = le.AppendUint32(slot, formatVersion)
	slot = append(le.AppendUint32(slot, uint32(len(body))), body...)
	le.PutUint32(slot[8:], crc32.Checksum(slot[12:], castagnoli))
	return slot, nil
}

// update durably applies change to a copy of the state, then publishes it.
func (f *stateFile) update(change func(*state)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	next := *f.current.Load()
	next.Numbers, next.Values = maps.Clone(next.Numbers), maps.Clone(next.Values)
	change(&next)
	slot, err := encodeSlot(&next)
	if err != nil {
		return err
	}
	for range 2 {
		if err := writeSynced(f.file, slot, int64(f.spare*slotSize)); err != nil {
			return err
		}
		f.spare = 1 - f.spare
	}
	f.current.Store(&next)
	return nil
}

// NodeID returns the random name that the store was given when it was created.
func (s *Store) NodeID() string { return s.state.current.Load().Node }

// Marker returns the newest marker. Its index is 0 if there is none.
func (s *Store) Marker() Marker { return s.state.current.Load().Marker }

// Floor returns the last entry that was discarded.
func (s *Store) Floor() Position { return s.state.current.Load().Floor }

// Get implements raft.StableStore.
func (s *Store) Get(key []byte) ([]byte, error) {
	return s.state.current.Load().Values[string(key)], nil
}

// Set implements raft.StableStore.
func (s *Store) Set(key, value []byte) error {
	return s.state.update(func(next *state) { next.Values[string(key)] = value })
}

// GetUint64 implements raft.StableStore.
func (s *Store) GetUint64(key []byte) (uint64, error) {
	return s.state.current.Load().Numbers[string(key)], nil
}

// SetUint64 implements raft.StableStore.
func (s *Store) SetUint64(key []byte, value uint64) error {
	if s.state.current.Load().Numbers[string(key)] == value {
		return nil
	}
	return s.state.update(func(next *state) { next.Numbers[string(key)] = value })
}
