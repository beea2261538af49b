package wire

import (
	"encoding/json"
	"time"
)

// The starts of a feed that are neither a time nor a token.
const (
	FromBeginning = "beginning"
	FromNow       = "now"
	FromSnapshot  = "snapshot"
)

// FeedRequest chooses what to read of a container's changes.
type FeedRequest struct {
	// From is FromBeginning (or empty), FromNow, FromSnapshot, an RFC 3339 time or date, or a token.
	From string
	// AllVersions asks for every change. Otherwise a version that is already superseded is left out.
	AllVersions bool
	// OmitPrevious leaves the previous images out of AllVersions.
	OmitPrevious bool
	// PartitionKey is a JSON array with a key or its first levels. Empty means all keys.
	PartitionKey string
	// Follow waits for new changes. Otherwise the stream ends at the present.
	Follow bool
	// Group names the consumer group to join. From applies only if it is new.
	Group string
}

// The query parameters and the events of GET .../feed.
const (
	ParamFrom         = "from"
	ParamAllVersions  = "allVersions"
	ParamPrevious     = "previous"
	ParamPartitionKey = "partitionKey"
	ParamFollow       = "follow"
	ParamGroup        = "group"

	MediaEventStream = "text/event-stream"
	EventEnd         = "end"
	EventError       = "error"
)

// FeedChange is the data of an event, and a line of `freshet feed`.
type FeedChange struct {
	Seq          uint64          `json:"seq"`
	Op           string          `json:"op"`
	ID           string          `json:"id,omitempty"`
	PartitionKey json.RawMessage `json:"partitionKey,omitempty"`
	Time         time.Time       `json:"ts"`
	Snapshot     bool            `json:"snapshot,omitempty"`
	Expired      bool            `json:"expired,omitempty"`
	Purged       bool            `json:"purged,omitempty"`
	IDHash       string          `json:"idHash,omitempty"`
	TxnContinues bool            `json:"txnContinues,omitempty"`
	Document     json.RawMessage `json:"document,omitempty"`
	Previous     json.RawMessage `json:"previous,omitempty"`
	Token        string          `json:"token"`
}

// FeedError is the data of the event that ends a failed stream. Status is what a request would have answered.
type FeedError struct {
	Error
	Status int `json:"status"`
}

// Acknowledgement says that a member of a group has handled everything up to a token of its stream.
type Acknowledgement struct {
	Token string `json:"token"`
	// Leave also hands the member's shares to the others.
	Leave bool `json:"leave,omitempty"`
}

// GroupReset moves a group to a start, which is written like FeedRequest.From.
type GroupReset struct {
	From string `json:"from"`
}

// Group describes a consumer group.
type Group struct {
	Name     string `json:"name"`
	Members  int    `json:"members"`  // whose lease has not run out
	Position uint64 `json:"position"` // every change up to this seq is acknowledged
	// LagChanges counts the seqs after Position, and LagSeconds is the age of the first of them.
	LagChanges uint64  `json:"lagChanges"`
	LagSeconds float64 `json:"lagSeconds"`
	// OutOfRetention says that the group cannot go on until it is reset.
	OutOfRetention bool `json:"outOfRetention"`
}

// Groups is the answer of GET .../groups.
type Groups struct {
	Groups []Group `json:"groups"`
}
