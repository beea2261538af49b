package analytical

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// Where a table's record lies in its Delta log. Both kinds of action survive checkpoints.
const (
	recordProperty = "freshet.table"
	schemaProperty = "freshet.schema"
	positionTxn    = "freshet"
	termTxn        = "freshet.term"
	timeTxn        = "freshet.time"
)

const recordFormat = 1

// record says whose rows a version of a table holds. It is zero for a table that does not exist.
type record struct {
	Format    int    `json:"format"`
	Epoch     uint64 `json:"epoch"`
	Container uint64 `json:"container"`
	Since     int64  `json:"since"` // the first version that time travel may show
	Dropped   bool   `json:"dropped,omitzero"`
	Archives  bool   `json:"archives,omitzero"`
	// Parked says where the rows of dropped containers are, by container id.
	Parked map[uint64]parking `json:"parked,omitempty"`

	position, term uint64
	time           int64 // of the change at position, which tells histories that forked apart; 0 if unknown
}

// parking is the last version that held a dropped container's rows.
type parking struct {
	Version  int64 `json:"version"`
	Time     int64 `json:"time"`
	Archives bool  `json:"archives,omitzero"`
	// Epoch is that of the version, if a restore or a recovery has come since.
	Epoch uint64 `json:"epoch,omitzero"`
}

func (r record) holds(containerID uint64) bool {
	return r.Format != 0 && r.Container == containerID && !r.Dropped
}

// refusal is the error for a table that this store must neither read nor write.
func refusal(d *folder, format string, args ...any) error {
	return fault.New(fault.Conflict, "the table at %s %s: point --lake at this store's own lake, "+
		"or move that folder away to have the table built again", d.lake.Location(), fmt.Sprintf(format, args...))
}

func (d *folder) readRecord(s *lake.Snapshot, epoch uint64) (record, error) {
	r, err := d.parseRecord(s)
	if err == nil && s.Exists() && r.Epoch != epoch {
		err = refusal(d, "belongs to another history (epoch %d, and this store has %d)", r.Epoch, epoch)
	}
	return r, err
}

// parseRecord reads the record of any epoch.
func (d *folder) parseRecord(s *lake.Snapshot) (record, error) {
	var r record
	if !s.Exists() {
		return r, nil
	}
	if json.Unmarshal([]byte(s.Properties[recordProperty]), &r) != nil || r.Format == 0 {
		return r, refusal(d, "was not written by Freshet")
	}
	if r.Format > recordFormat {
		return r, fault.New(fault.Conflict, "the table at %s is in format %d, and this version of Freshet reads up to %d: upgrade it",
			d.lake.Location(), r.Format, recordFormat)
	}
	r.position, r.term, r.time = uint64(s.Txns[positionTxn]), uint64(s.Txns[termTxn]), s.Txns[timeTxn]
	return r, nil
}

// stamp puts the record into a commit.
func (r record) stamp(commit *lake.Commit) error {
	r.Format = recordFormat
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if commit.Properties == nil {
		commit.Properties = map[string]string{}
	}
	commit.Properties[recordProperty] = string(text)
	commit.Txns = map[string]int64{positionTxn: int64(r.position), termTxn: int64(r.term), timeTxn: r.time}
	commit.Info = map[string]string{
		"container": strconv.FormatUint(r.Container, 10), "epoch": strconv.FormatUint(r.Epoch, 10),
		"term": strconv.FormatUint(r.term, 10), "position": strconv.FormatUint(r.position, 10),
	}
	return nil
}

// park returns the parkings after a commit that takes the rows of the newest version away, if it has any, and gives
// the table to successor. A container keeps its parking until it takes the table again or is gone for good.
func (r record) park(newest *lake.Snapshot, view View, successor uint64) map[uint64]parking {
	parked := map[uint64]parking{}
	maps.Copy(parked, r.Parked)
	if r.holds(r.Container) {
		parked[r.Container] = parking{Version: newest.Version, Time: newest.Time, Archives: r.Archives}
	}
	maps.DeleteFunc(parked, func(id uint64, _ parking) bool { return id == successor || isGone(view, id) })
	return parked
}

// positionOf returns the position that stamp put into a commit, or 0 for a commit of another engine.
func positionOf(commit lake.CommitInfo) uint64 {
	position, _ := strconv.ParseUint(commit.Info["position"], 10, 64)
	return position
}
