package docstore

import (
	"slices"

	"github.com/freshetdb/freshet/internal/fault"
)

type dropDatabase struct {
	ID uint64 `json:"id"`
	Guard
}

// DropDatabaseCommand drops a database and, as DropContainerCommand would, each of its containers.
func DropDatabaseCommand(db *Database, guard Guard) []byte {
	return encodeCommand(kindDropDatabase, &dropDatabase{db.ID, guard})
}

func (cmd *dropDatabase) apply(a *applier, outcome *Outcome) error {
	i := slices.IndexFunc(a.catalog.Databases, func(db *Database) bool { return db.ID == cmd.ID })
	if i < 0 {
		return fault.New(fault.NotFound, "the database has already been dropped")
	}
	db := a.catalog.Databases[i]
	if err := cmd.checkETag(db.Name, db.address(), db.Version); err != nil {
		return err
	}
	containers := a.catalog.containersIn(db.Name)
	for _, c := range containers {
		if err := cmd.checkArchive(a, c, "dropping its database"); err != nil {
			return err
		}
	}
	a.changeCatalog(func(cat *catalog) {
		cat.Databases = slices.Delete(cat.Databases, i, i+1)
		for _, c := range containers {
			a.drop(cat, c)
		}
	})
	outcome.Database = db
	return nil
}

func (a *applier) drop(cat *catalog, c *Container) *Container {
	dropped := *c
	dropped.DroppedAt = a.now
	cat.LSNOffset = max(cat.LSNOffset, c.LSNOffset+a.progressOf(c.ID).Position+1)
	cat.Containers, cat.Dropped = without(cat.Containers, c), append(cat.Dropped, &dropped)
	return &dropped
}

func without(containers []*Container, c *Container) []*Container {
	return slices.DeleteFunc(containers, func(other *Container) bool { return other == c })
}

type dropContainer struct {
	ID uint64 `json:"id"`
	Guard
}

// DropContainerCommand drops a container. Its data is kept for its lake.timeTravelSeconds.
func DropContainerCommand(c *Container, guard Guard) []byte {
	return encodeCommand(kindDropContainer, &dropContainer{c.ID, guard})
}

func (cmd *dropContainer) apply(a *applier, outcome *Outcome) error {
	c, err := a.catalog.container(cmd.ID)
	if err != nil {
		return err
	}
	if err := cmd.checkETag(c.String(), c.address(), c.Version); err != nil {
		return err
	}
	if err := cmd.checkArchive(a, c, "dropping it"); err != nil {
		return err
	}
	a.changeCatalog(func(cat *catalog) { outcome.Container = a.drop(cat, c) })
	return nil
}

type undropContainer struct {
	ID uint64 `json:"id"`
}

// UndropContainerCommand brings back one of View.Dropped under its name, and its database if that is gone.
func UndropContainerCommand(dropped *Container) []byte {
	return encodeCommand(kindUndropContainer, &undropContainer{dropped.ID})
}

func (cmd *undropContainer) apply(a *applier, outcome *Outcome) error {
	dropped := a.catalog.byID[cmd.ID]
	if dropped == nil || dropped.DroppedAt != 0 && a.now >= dropped.RecoverableUntil() {
		return fault.New(fault.Gone, "the container was dropped longer ago than its lake.timeTravelSeconds, and cannot be brought back")
	}
	if err := checkFree("container", dropped.Name, a.catalog.containerNames(dropped.Database)); err != nil {
		return fault.New(fault.Conflict, "%s cannot be brought back: %v; drop that one first", dropped, err)
	}
	db, missing := a.catalog.database(dropped.Database)
	if missing != nil {
		if err := checkFree("database", dropped.Database, a.catalog.databaseNames()); err != nil {
			return err
		}
	}
	c := *dropped
	a.changeCatalog(func(cat *catalog) {
		if missing != nil {
			db = &Database{ID: c.DatabaseID, Name: c.Database, Epoch: cat.Epoch, Version: cat.Version, Time: a.now}
			cat.Databases = append(cat.Databases, db)
		}
		c.DatabaseID, c.DroppedAt, c.Version, c.Time = db.ID, 0, cat.Version, a.now
		cat.Dropped, cat.Containers = without(cat.Dropped, dropped), append(cat.Containers, &c)
	})
	outcome.Container = &c
	return nil
}

// forgetContainer ends a dropped container's retention. The next checkpoint removes its files.
type forgetContainer struct {
	ID uint64 `json:"id"`
}

func (cmd *forgetContainer) apply(a *applier, _ *Outcome) error {
	if c := a.catalog.byID[cmd.ID]; c != nil && c.DroppedAt != 0 && a.now >= c.RecoverableUntil() {
		a.changeCatalog(func(cat *catalog) { cat.Dropped = without(cat.Dropped, c) })
		a.changeProgress().Delete(c.ID)
	}
	return nil
}
