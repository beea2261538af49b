package wire

import "time"

// Status is the answer to GET /status.
type Status struct {
	Version    string             `json:"version"`
	Node       string             `json:"node"`
	Role       string             `json:"role"`
	Lake       string             `json:"lake"`
	Members    []Member           `json:"members"`
	Containers []ContainerStatus  `json:"containers"`
	Dropped    []DroppedContainer `json:"dropped,omitempty"`
	Purges     int                `json:"purges,omitempty"`   // not yet finished
	Problems   []string           `json:"problems,omitempty"` // what needs a person
}

// ContainerStatus says what a container holds and how far its table in the lake has come.
type ContainerStatus struct {
	Database  string `json:"database"`
	Container string `json:"container"`
	Documents int64  `json:"documents"`
	Archived  int64  `json:"archived"` // expired, and kept by the lake

	Sync        bool    `json:"sync"`
	Location    string  `json:"location"`
	LakeVersion int64   `json:"lakeVersion"` // -1 before the first commit
	LakeFiles   int     `json:"lakeFiles"`
	LakeBytes   int64   `json:"lakeBytes"`
	LagChanges  uint64  `json:"lagChanges"`
	LagSeconds  float64 `json:"lagSeconds"`
	Cause       string  `json:"cause,omitempty"` // what holds the sync up

	WidenedToText []SchemaColumn `json:"widenedToText,omitempty"`
}

// DroppedContainer is a container that can still be brought back.
type DroppedContainer struct {
	Database         string    `json:"database"`
	Container        string    `json:"container"`
	RecoverableUntil time.Time `json:"recoverableUntil"`
}

// Flushed is the answer to a flush.
type Flushed struct {
	Containers []ContainerStatus `json:"containers"`
}

// PurgeRequest is the body of POST {container}/purge.
type PurgeRequest struct {
	IDs []string `json:"ids"`
}

// Purged is the answer to a purge that is complete.
type Purged struct {
	Deleted int `json:"deleted"` // documents that were still live or archived
}
