package analytical

import (
	"bytes"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

// table is the analytical side of one container.
type table struct {
	all    *Tables
	id     uint64
	name   string
	folder *folder

	adopting  lock // held while a lake version becomes the base; taken before advancing
	advancing lock // held for one step of the head

	// The rest is guarded by Tables.mu.
	base *image // the lake's newest version; nil until it has been read
	head *image // the base and a tail; nil when the base is
	// leftover is a head from before the base moved. The segments of its tail above the head are used again.
	leftover *image
	// sealed is a position that a sync is committing, and that no merge of tail segments may cross.
	sealed uint64

	settingsJSON []byte
	settings     *Settings
	readAt       time.Time // when the lake was last asked for its newest version
	reshapedAt   time.Time // when the base's layout last changed
	widening     bool
	timetable
}

// edit runs f under the lock that guards the table's fields.
func (t *table) edit(f func()) {
	t.all.mu.Lock()
	defer t.all.mu.Unlock()
	f()
}

// settingsOf parses a container's settings, unless they are the same as last time.
func (t *table) settingsOf(c Container) (Settings, error) {
	t.all.mu.Lock()
	defer t.all.mu.Unlock()
	if t.settings == nil || !bytes.Equal(t.settingsJSON, c.Lake) {
		settings, err := defaultsAt(t.folder.lake.Location()).with(c.Lake)
		if err != nil {
			return settings, err
		}
		t.settings, t.settingsJSON = &settings, c.Lake
	}
	return *t.settings, nil
}

// syncedSettings is settingsOf for what makes no sense while the sync is off.
func (t *table) syncedSettings(c Container) (Settings, error) {
	settings, err := t.settingsOf(c)
	if err == nil && !settings.Sync {
		err = fault.New(fault.Invalid, `the sync of %s is off, so it has no table for SQL: `+
			`set "lake":{"sync":true} in the container's definition`, c)
	}
	return settings, err
}

func (t *table) currentBase() (base *image) {
	t.edit(func() { base = t.base.retain() })
	return base
}

// swapHead installs a head, which may be nil, and returns the old one. An open point that the new head cannot
// serve keeps the old one, so that there is always an image at or below a point's position. Tables.mu must be held.
func (t *table) swapHead(next *image) *image {
	old := t.head
	t.head = next
	if old == nil || old.origin.feed == nil {
		return old
	}
	for p := range t.all.points {
		c, ok := p.view.Container(t.id)
		if ok && p.held[t.id] == nil && old.position <= c.Position && !next.leadsTo(c) {
			p.held[t.id] = old.retain()
		}
	}
	return old
}

// leadsTo reports whether extending the image gives the container at its position.
func (img *image) leadsTo(c Container) bool {
	return img != nil && img.origin.feed == c.Feed && img.position <= c.Position
}

// rebase makes an image, or nil, the base and the head.
func (t *table) rebase(base *image) {
	var replaced [3]*image
	t.edit(func() {
		if base != nil && (t.base == nil || t.base.layout().Fingerprint() != base.layout().Fingerprint()) {
			t.reshapedAt = t.all.config.Now()
		}
		replaced[0], t.base, t.retiredIn = t.base, base.retain(), nil
		replaced[1] = t.swapHead(base.retain())
		if old := replaced[1]; old != nil && (t.leftover == nil || t.leftover.position < old.position) {
			replaced[1], t.leftover = t.leftover, old
		}
		if base == nil || base.nextSegment(t.leftover) == nil {
			replaced[2], t.leftover = t.leftover, nil
		}
	})
	for _, img := range replaced {
		img.release()
	}
}

// unload lets go of all files and of the feed.
func (t *table) unload() {
	t.adopting <- struct{}{}
	defer t.adopting.release()
	t.rebase(nil)
}
