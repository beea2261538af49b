package analytical

import (
	"context"
	"errors"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// At chooses a Delta version, by its number or as the newest at a time. The zero value is the present.
type At struct {
	Version *int64
	Time    *time.Time
}

// imageKey is a container and an At, as a value that compares.
type imageKey struct {
	container         uint64
	byVersion, byTime bool
	number            int64
}

func (at At) key(containerID uint64) imageKey {
	switch {
	case at.Version != nil:
		return imageKey{container: containerID, byVersion: true, number: *at.Version}
	case at.Time != nil:
		return imageKey{container: containerID, byTime: true, number: at.Time.UnixMicro()}
	default:
		return imageKey{container: containerID}
	}
}

// travel returns the image of a version within the container's time travel.
func (t *table) travel(ctx context.Context, at At, epoch uint64, settings Settings) (*image, error) {
	newest, r, err := t.ownHistory(ctx, epoch)
	if err != nil {
		return nil, err
	}
	if newest == nil {
		return nil, fault.New(fault.NotFound, "%s has no version in the lake yet: `freshet flush` commits one", t.name)
	}
	now := t.all.config.Now()
	var s *lake.Snapshot
	switch {
	case at.Version != nil:
		s, err = t.folder.lake.At(ctx, *at.Version)
	case at.Time.After(now):
		return nil, fault.New(fault.Invalid, "%s is in the future: leave AT out to read %s as it is now", formatTime(*at.Time), t.name)
	default:
		s, err = t.folder.lake.AtTime(ctx, at.Time.UnixMicro())
	}
	if err != nil && !errors.Is(err, fault.Gone) {
		return nil, err
	}
	if s == nil || s.Version < r.Since || s.Time < now.Add(-settings.timeTravel()).UnixMicro() {
		oldest, oldestErr := t.oldestVersion(ctx, r, settings)
		switch {
		case errors.Is(oldestErr, fault.Gone): // the log is shorter than the settings allow
		case oldestErr != nil:
			return nil, oldestErr
		case s == nil || s.Version < oldest.Version:
			err = fault.New(fault.Gone, "that point is outside the history of %s: the oldest available is version %d, of %s "+
				"(lake.timeTravelSeconds is %d)", t.name, oldest.Version, formatTime(time.UnixMicro(oldest.Time)), settings.TimeTravelSeconds)
		}
		if err != nil {
			return nil, err
		}
	}
	return t.openVersion(ctx, s, epoch, origin{}, nil)
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// ownHistory returns the newest version and its record, or nil unless the table is this container's.
func (t *table) ownHistory(ctx context.Context, epoch uint64) (*lake.Snapshot, record, error) {
	newest, err := t.folder.lake.Refresh(ctx)
	if err != nil {
		return nil, record{}, err
	}
	r, err := t.folder.readRecord(newest, epoch)
	if err != nil || !newest.Exists() || r.Container != t.id {
		return nil, r, err
	}
	return newest, r, nil
}

// oldestVersion returns the first version that time travel may show. It is fault.Gone if the log begins later.
func (t *table) oldestVersion(ctx context.Context, r record, settings Settings) (*lake.Snapshot, error) {
	s, err := t.folder.lake.AtTime(ctx, t.all.config.Now().Add(-settings.timeTravel()).UnixMicro())
	if errors.Is(err, fault.Gone) || err == nil && s.Version < r.Since {
		return t.folder.lake.At(ctx, r.Since)
	}
	return s, err
}

// Version is one commit in a container's history.
type Version struct {
	Version   int64
	Time      time.Time
	Operation string // WRITE, MERGE, OPTIMIZE, DELETE (a drop), RESTORE or PURGE
	Position  uint64 // the seq of the last change that it holds
}

// History lists the versions that time travel can show, newest first. It takes no barrier, since a query that has
// taken one may ask about a thousand containers.
func (ts *Tables) History(ctx context.Context, containerID uint64) ([]Version, error) {
	view := ts.config.Source.View()
	c, err := findContainer(view, containerID)
	if err != nil {
		return nil, err
	}
	t := ts.table(c)
	settings, err := t.settingsOf(c)
	if err != nil {
		return nil, err
	}
	newest, r, err := t.ownHistory(ctx, view.Epoch())
	if newest == nil {
		return nil, err
	}
	commits, err := t.folder.lake.History(ctx, 0)
	if err != nil {
		return nil, err
	}
	limit := ts.config.Now().Add(-settings.timeTravel()).UnixMicro()
	var history []Version
	for _, commit := range commits {
		if commit.Version < r.Since {
			break
		}
		history = append(history, Version{commit.Version, time.UnixMicro(commit.Time), commit.Operation, positionOf(commit)})
		if commit.Time <= limit {
			break
		}
	}
	return history, nil
}
