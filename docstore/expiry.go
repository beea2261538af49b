package docstore

import (
	"errors"
	"sync"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/index"
	"github.com/freshetdb/freshet/internal/fault"
)

// Bounds on the work that one call of DueCommands hands out.
const (
	maxExpiryKeys        = 1000
	maxExpiryBytes       = 256 << 10
	maxExpiriesContainer = 4 * maxExpiryKeys
	maxDueCommands       = 64
)

func after(time int64, ttl document.TTL) int64 { return time + int64(ttl)*microsPerSecond }

// Cutoffs say which documents have expired.
type Cutoffs struct {
	Written int64 `json:"written"` // those without a ttl of their own that were written by this time
	Due     int64 `json:"due"`     // those whose own ttl had run out by this time
}

func (c *Container) cutoffs(now int64) Cutoffs {
	cutoffs, ttl := c.Lapsed, c.Definition.DefaultTTL
	if ttl != document.Unset {
		cutoffs.Due = max(cutoffs.Due, now)
	}
	if ttl > 0 {
		cutoffs.Written = max(cutoffs.Written, after(now, -ttl))
	}
	return cutoffs
}

func (c Cutoffs) expire(e entry) bool {
	if e.ttl == document.Unset {
		return e.time <= c.Written
	}
	return e.ttl > 0 && after(e.time, e.ttl) <= c.Due
}

// archiveTTL is the analytical lifetime in effect: without sync the lake keeps nothing.
func (d *Definition) archiveTTL() document.TTL {
	if !d.Sync {
		return document.Unset
	}
	return d.AnalyticalTTL
}

// archives reports whether the lake keeps this version, once it has expired, at the given time.
func (d *Definition) archives(e entry, now int64) bool {
	ttl := d.archiveTTL()
	return ttl == document.Forever || ttl > 0 && now < after(e.time, ttl)
}

// expire names documents to look at. Applying it decides for itself, so a stale or repeated one is harmless.
type expire struct {
	ID         uint64     `json:"id"`
	Identities []identity `json:"identities"`
}

func (cmd *expire) apply(a *applier, _ *Outcome) error {
	c := a.catalog.byID[cmd.ID]
	if c == nil || c.DroppedAt != 0 {
		return nil
	}
	t := a.begin(c)
	for _, due := range cmd.Identities {
		t.current(due.in(c.ID))
		t.commit()
	}
	return nil
}

// sweeps remembers how far each feed has been searched for documents that the default lifetime ends.
// They expire in the order of the feed, so they need no keys of their own in the index.
type sweeps struct {
	mu     sync.Mutex
	byFeed map[*changefeed.Feed]sweep
}

type sweep struct {
	after    uint64 // nothing up to here can expire by default
	nextTime int64  // nothing after it was written earlier
}

// DueCommands returns the commands that time has made due: expiries, ends of analytical lifetimes, and forgetting
// dropped containers. The leader proposes them, waits for them, and asks again until there are none.
func (s *Store) DueCommands(now int64) ([][]byte, error) {
	s.sweeps.mu.Lock()
	defer s.sweeps.mu.Unlock()
	v := s.View()
	now = max(now, v.Time)
	var commands [][]byte
	for _, c := range v.Dropped() {
		if now >= c.RecoverableUntil() && len(commands) < maxDueCommands {
			commands = append(commands, encodeCommand(kindForgetContainer, &forgetContainer{c.ID}))
		}
	}
	var (
		r        *index.Reader
		failures error
		swept    = map[*changefeed.Feed]sweep{}
	)
	for _, c := range v.Containers() {
		progress := v.Progress(c.ID)
		if c.cutoffs(now) == (Cutoffs{}) || progress.Documents+progress.Archived == 0 {
			continue
		}
		if r == nil {
			var err error
			if r, err = v.index.Snapshot(func() {}); err != nil {
				return nil, err
			}
			defer r.Close()
		}
		search := dueSearch{index: r, container: c, now: now, sweep: s.sweeps.byFeed[c.Feed]}
		if len(commands) < maxDueCommands {
			search.ownLifetimes()
			if progress.Archived > 0 {
				search.archivedRows()
			}
			failures = errors.Join(failures, search.defaultLifetime(progress.Position))
			commands = append(commands, search.commands()...)
		}
		swept[c.Feed] = search.sweep
	}
	s.sweeps.byFeed = swept
	return commands, failures
}

// dueSearch finds what is due in one container.
type dueSearch struct {
	index     *index.Reader
	container *Container
	now       int64
	sweep     sweep
	found     []identity
}

func (d *dueSearch) full() bool { return len(d.found) >= maxExpiriesContainer }

// collect walks secondary keys, which are in the order in which they fall due.
func (d *dueSearch) collect(kind byte, isDue func(entry) bool) {
	for _, value := range d.index.Range(string(keyPrefix(nil, d.container.ID, kind)), "") {
		if d.full() || !isDue(decodeEntry(d.index.Get(string(identity(value).in(d.container.ID))))) {
			return
		}
		d.found = append(d.found, identity(value))
	}
}

func (d *dueSearch) ownLifetimes() { d.collect(expiryKeys, d.container.cutoffs(d.now).expire) }

func (d *dueSearch) archivedRows() {
	d.collect(archiveKeys, func(e entry) bool { return !d.container.Definition.archives(e, d.now) })
}

func (d *dueSearch) defaultLifetime(position uint64) error {
	cutoff := d.container.cutoffs(d.now).Written
	if cutoff < max(d.sweep.nextTime, 1) {
		return nil
	}
	settled := true // everything scanned so far
	for change, err := range d.container.Feed.Scan(d.sweep.after, position) {
		if errors.Is(err, fault.Gone) {
			return d.defaultLifetime(position) // the horizon has overtaken the scan; go on below it
		}
		if err != nil || d.full() {
			return err
		}
		if settled {
			d.sweep = sweep{change.Seq - 1, change.Time}
		}
		if change.Time > cutoff {
			break
		}
		if change.Op.IsVersion() {
			key := makeDocumentKey(d.container.ID, change.PartitionKey, change.ID)
			if e := decodeEntry(d.index.Get(string(key))); e.seq == change.Seq && e.live() && e.ttl == document.Unset {
				d.found, settled = append(d.found, key.identity()), false
			}
		}
		if settled {
			d.sweep.after = change.Seq
		}
	}
	return nil
}

func (d *dueSearch) commands() (commands [][]byte) {
	for rest := d.found; len(rest) > 0; {
		n := 0
		for size := 0; n < min(len(rest), maxExpiryKeys) && size < maxExpiryBytes; n++ {
			size += len(rest[n])
		}
		commands = append(commands, encodeCommand(kindExpire, &expire{d.container.ID, rest[:n]}))
		rest = rest[n:]
	}
	return commands
}
