package analytical

import (
	"context"
	"time"

	"github.com/freshetdb/freshet/analytical/schema"
)

// TableStatus says how a container's sync is doing.
type TableStatus struct {
	ContainerID         uint64
	Database, Container string
	Location            string // where other engines find the table
	Sync                bool

	Position, LakePosition uint64
	LagChanges             uint64        // 0 while the sync is off
	Lag                    time.Duration // the age of the oldest change that the lake lacks
	Cause                  string        // why the sync or the upkeep is held up; empty if it is not
	Failing                bool          // Cause is an error, and not work in progress

	Version     int64 // -1 if the container has no table, or the lake has not been read
	Files       int
	Rows, Bytes int64 // Rows leaves out deleted ones

	// ToText are the columns that have been widened to text. Column.ToText names the document that did it.
	ToText []schema.Column
}

// Status describes every container. It does not touch the lake.
func (ts *Tables) Status() []TableStatus {
	containers := ts.config.Source.View().Containers()
	statuses := make([]TableStatus, len(containers))
	for i, c := range containers {
		statuses[i] = ts.table(c).status(c)
	}
	return statuses
}

func (t *table) status(c Container) TableStatus {
	s := TableStatus{
		ContainerID: c.ID, Database: c.Database, Container: c.Name, Location: t.folder.lake.Location(),
		Position: c.Position, LakePosition: t.all.LakePosition(c.ID), Version: -1,
	}
	var base, head *image // only their immutable descriptions are read
	t.edit(func() {
		base, head, s.Cause, s.Failing = t.base, t.head, t.cause(), t.syncing.err != nil || t.upkeep.err != nil
	})
	settings, err := t.settingsOf(c)
	if err != nil {
		s.Cause, s.Failing = err.Error(), true
	}
	if s.Sync = settings.Sync; s.Sync && s.LakePosition < c.Position {
		s.LagChanges, s.Lag = c.Position-s.LakePosition, t.all.lagTime(c, s.LakePosition)
	}
	if err := t.all.config.Lake.ClaimFailure(); err != nil && s.Sync && s.Cause == "" {
		s.Cause, s.Failing = err.Error(), true
	}
	if base == nil {
		return s
	}
	if base.origin.record.holds(t.id) {
		s.Version, s.Files = base.origin.newest.Version, len(base.parts)
		for _, f := range base.origin.newest.Files {
			s.Rows += f.Rows() - f.DeletedRows()
			s.Bytes += f.Size
		}
	}
	for _, column := range head.state.Columns() {
		if _, widened := column.ToText(); widened {
			s.ToText = append(s.ToText, column)
		}
	}
	return s
}

// cause says what holds the table up. Tables.mu must be held.
func (t *table) cause() string {
	switch {
	case t.syncing.err != nil:
		return t.syncing.err.Error()
	case t.widening:
		return "the table's files are being rewritten, because a column changed its type"
	case t.base != nil && t.base.origin.feed == nil:
		return "backfill from the live documents"
	case t.upkeep.err != nil:
		return "upkeep: " + t.upkeep.err.Error()
	default:
		return ""
	}
}

// lagTime returns the age of the first change after a position that the feed still has.
func (ts *Tables) lagTime(c Container, position uint64) time.Duration {
	change, err := c.Feed.Get(min(max(position, c.Feed.Horizon())+1, c.Position))
	if err != nil {
		return 0
	}
	return max(ts.config.Now().Sub(time.UnixMicro(change.Time)), 0)
}

// LakePosition returns the seq up to which the lake durably holds a container's changes, or 0 while that is unknown.
// The feed must keep all later ones, unless the sync is off.
func (ts *Tables) LakePosition(containerID uint64) uint64 {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.tables[containerID]; t != nil && t.base != nil {
		return t.base.position
	}
	return 0
}

// Columns describes a container's columns as of every write acknowledged before the call.
func (ts *Tables) Columns(ctx context.Context, containerID uint64) ([]schema.Column, error) {
	p, err := ts.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.Columns(ctx, containerID, At{})
}
