package docstore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/freshetdb/freshet/docstore/index"
	"github.com/freshetdb/freshet/internal/fault"
)

// catalog is the replicated state that changes rarely. It is copied to be changed, and checkpointed as JSON.
type catalog struct {
	Version    uint64       `json:"version"`
	ClusterID  uint64       `json:"clusterId"`
	Epoch      uint64       `json:"epoch"`
	LSNBase    uint64       `json:"lsnBase,omitempty"`
	LSNOffset  uint64       `json:"lsnOffset,omitempty"` // for the next container
	LastID     uint64       `json:"lastId"`
	Databases  []*Database  `json:"databases"`  // by name
	Containers []*Container `json:"containers"` // by database and name
	Dropped    []*Container `json:"dropped"`    // oldest first
	Purges     []Purge      `json:"purges"`

	Records map[string]Record `json:"records,omitempty"` // replaced, never changed

	byID map[uint64]*Container // dropped ones too
}

// next returns a copy whose slices may be changed. Call arrange afterwards.
func (cat *catalog) next() *catalog {
	next := *cat
	next.Version++
	next.Databases, next.Containers = slices.Clone(cat.Databases), slices.Clone(cat.Containers)
	next.Dropped, next.Purges = slices.Clone(cat.Dropped), slices.Clone(cat.Purges)
	return &next
}

func (cat *catalog) arrange() {
	slices.SortFunc(cat.Databases, func(a, b *Database) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(cat.Containers, compareNames)
	cat.byID = make(map[uint64]*Container, len(cat.Containers)+len(cat.Dropped))
	for _, c := range slices.Concat(cat.Containers, cat.Dropped) {
		cat.byID[c.ID] = c
	}
}

func compareNames(a, b *Container) int {
	return cmp.Or(strings.Compare(a.Database, b.Database), strings.Compare(a.Name, b.Name))
}

func (cat *catalog) newID() uint64 {
	cat.LastID++
	return cat.LastID
}

func (cat *catalog) databaseNames() (names []string) {
	for _, db := range cat.Databases {
		names = append(names, db.Name)
	}
	return names
}

func (cat *catalog) containersIn(database string) (in []*Container) {
	for _, c := range cat.Containers {
		if c.Database == database {
			in = append(in, c)
		}
	}
	return in
}

func (cat *catalog) containerNames(database string) (names []string) {
	for _, c := range cat.containersIn(database) {
		names = append(names, c.Name)
	}
	return names
}

func (cat *catalog) database(name string) (*Database, error) {
	i, ok := slices.BinarySearchFunc(cat.Databases, name, func(db *Database, name string) int { return strings.Compare(db.Name, name) })
	if !ok {
		return nil, fault.New(fault.NotFound, "there is no database %.300q; %s", name, suggest(name, cat.databaseNames()))
	}
	return cat.Databases[i], nil
}

// parent is database for a request about something inside it.
func (cat *catalog) parent(name string) (*Database, error) {
	db, err := cat.database(name)
	if err != nil {
		return nil, fault.From(err).WithSubstatus(fault.SubstatusParentMissing)
	}
	return db, nil
}

func (cat *catalog) container(id uint64) (*Container, error) {
	if c := cat.byID[id]; c != nil && c.DroppedAt == 0 {
		return c, nil
	}
	return nil, fault.New(fault.NotFound, "the container has been dropped").WithSubstatus(fault.SubstatusParentMissing)
}

// Progress counts what a container holds.
type Progress struct {
	Position  uint64 `json:"position"`  // the seq of its last change
	Documents int64  `json:"documents"` // including expired ones whose delete is not logged yet
	Bytes     int64  `json:"bytes"`     // of those documents in the feed
	Archived  int64  `json:"archived"`  // rows that only the lake holds
}

// View is the catalog and every container's position after one log entry.
type View struct {
	Index          uint64 // of the entry
	Time           int64  // the latest time of any entry so far
	ClusterID      uint64 // 0 until InitCommand has been applied
	Epoch          uint64 // likewise
	CatalogVersion uint64

	catalog  *catalog
	progress *btree.Map[uint64, Progress]
	index    *index.Index
}

func newView(entry uint64, time int64, cat *catalog, progress *btree.Map[uint64, Progress], ix *index.Index) *View {
	return &View{entry, time, cat.ClusterID, cat.Epoch, cat.Version, cat, progress, ix}
}

// Databases lists the databases by name.
func (v *View) Databases() []*Database { return v.catalog.Databases }

// Database finds a database, or says what there is instead.
func (v *View) Database(name string) (*Database, error) { return v.catalog.database(name) }

// Containers lists all containers by database and name.
func (v *View) Containers() []*Container { return v.catalog.Containers }

// ContainersIn lists the containers of a database by name.
func (v *View) ContainersIn(database string) []*Container { return v.catalog.containersIn(database) }

// Container finds a container, or says what there is instead.
func (v *View) Container(database, name string) (*Container, error) {
	all := v.catalog.Containers
	i, ok := slices.BinarySearchFunc(all, name, func(c *Container, name string) int {
		return cmp.Or(strings.Compare(c.Database, database), strings.Compare(c.Name, name))
	})
	if ok {
		return all[i], nil
	}
	if _, err := v.catalog.parent(database); err != nil {
		return nil, err
	}
	return nil, fault.New(fault.NotFound, "the database %q has no container %.300q; %s", database, name, suggest(name, v.catalog.containerNames(database))).
		WithSubstatus(fault.SubstatusParentMissing)
}

// ContainerByID finds a container that has not been dropped.
func (v *View) ContainerByID(id uint64) (*Container, error) { return v.catalog.container(id) }

// Dropped lists the dropped containers whose data is still kept, oldest first.
func (v *View) Dropped() []*Container { return v.catalog.Dropped }

// Purges lists the purges that are not yet done, oldest first.
func (v *View) Purges() []Purge { return v.catalog.Purges }

// Progress returns a container's position and counts.
func (v *View) Progress(containerID uint64) Progress {
	progress, _ := v.progress.Get(containerID)
	return progress
}

// Position returns the seq of a container's last change, which ends a transaction.
func (v *View) Position(containerID uint64) uint64 { return v.Progress(containerID).Position }
