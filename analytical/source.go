package analytical

import (
	"context"
	"encoding/json"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/lake"
)

// Source is the document store and its replication, as far as the tables need them.
type Source interface {
	// Barrier returns once this node has applied every write acknowledged before the call.
	Barrier(ctx context.Context) error
	// Leader reports whether this node may write the lake, and in which term.
	Leader() (term uint64, isLeader bool)
	// View returns the newest applied state. It is called for every query, and must not block.
	View() View
	// PinLive fixes the live versions of a container at its present position.
	PinLive(containerID uint64) (*Live, error)
}

// View is the catalog and all containers' positions at one point of the log. It never changes.
type View interface {
	// Epoch names the history that this store belongs to. A lake written under another epoch is refused.
	Epoch() uint64
	// Containers lists the containers that exist.
	Containers() []Container
	// Container finds one that exists by its id.
	Container(id uint64) (Container, bool)
	// Dropped lists the containers that can still be brought back. Their Feed and Position are not used.
	Dropped() []Container
}

// Container is one container within a View.
type Container struct {
	ID             uint64 // never reused
	Database, Name string
	Feed           *changefeed.Feed
	Position       uint64          // the seq of its last change, which ends a transaction
	Lake           json.RawMessage // the "lake" member of its definition, or nil; see ParseSettings
}

// String gives the container's name in SQL.
func (c Container) String() string { return c.Database + "." + c.Name }

func (c Container) tableDir() string { return lake.TableDir(c.Database, c.Name) }

// Live is the set of versions that a table holds at one position.
type Live struct {
	Position uint64
	Seqs     *roaring64.Bitmap // readable from the feed until Release
	Archived *roaring64.Bitmap // expired, and kept by the lake
	Release  func()
}
