package docstore

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/fault"
)

// Guard holds the conditions of a command that replaces or drops something.
type Guard struct {
	IfMatch string `json:"ifMatch,omitempty"`
	// Confirmed allows the command to destroy archived rows, which exist nowhere but in the lake.
	Confirmed bool `json:"confirmed,omitempty"`
}

func (g Guard) checkETag(name string, at address, version uint64) error {
	if at.matches(g.IfMatch, version) {
		return nil
	}
	return fault.New(fault.PreconditionFailed, "%s has changed: its etag is %s, not %s; read it again", name, at.etag(version), g.IfMatch)
}

func (g Guard) checkArchive(a *applier, c *Container, action string) error {
	rows := a.progressOf(c.ID).Archived
	if rows == 0 || g.Confirmed {
		return nil
	}
	return fault.New(fault.PreconditionFailed,
		"%s has %d archived rows that exist only in the lake, and %s would destroy such rows: to go ahead, repeat the request with ?confirm=true", c, rows, action)
}

type initialize struct {
	ClusterID uint64 `json:"clusterId"`
	Epoch     uint64 `json:"epoch"`
}

// InitCommand gives a new store a random cluster id and epoch. Only the first one has an effect.
func InitCommand() []byte { return encodeCommand(kindInit, &initialize{randomID(), randomID()}) }

// randomID is not 0, and small enough to pass through any JSON reader.
func randomID() uint64 {
	var random [8]byte
	_, _ = rand.Read(random[:]) // documented never to fail
	return binary.LittleEndian.Uint64(random[:])>>12 | 1<<52
}

func (cmd *initialize) apply(a *applier, _ *Outcome) error {
	if a.catalog.Epoch == 0 {
		a.changeCatalog(func(cat *catalog) { cat.ClusterID, cat.Epoch = cmd.ClusterID, cmd.Epoch })
	}
	return nil
}

type createDatabase struct {
	Name       string          `json:"name"`
	Throughput json.RawMessage `json:"throughput,omitempty"`
}

// CreateDatabaseCommand makes a database. throughput may be nil.
func CreateDatabaseCommand(name string, throughput json.RawMessage) ([]byte, error) {
	if err := checkName("database", name); err != nil {
		return nil, err
	}
	if fold(name) == reservedDatabase {
		return nil, fault.New(fault.Invalid, "the database name %q is reserved for Freshet's status views; choose another", name)
	}
	return encodeCommand(kindCreateDatabase, &createDatabase{name, throughput}), nil
}

func (cmd *createDatabase) apply(a *applier, outcome *Outcome) error {
	if a.catalog.Epoch == 0 {
		return fault.New(fault.Unavailable, "the cluster is still starting; try again")
	}
	if err := checkFree("database", cmd.Name, a.catalog.databaseNames()); err != nil {
		return err
	}
	a.changeCatalog(func(cat *catalog) {
		outcome.Database = &Database{ID: cat.newID(), Name: cmd.Name, Epoch: cat.Epoch, Version: cat.Version, Time: a.now, Throughput: cmd.Throughput}
		cat.Databases = append(cat.Databases, outcome.Database)
	})
	return nil
}

type createContainer struct {
	Database   string          `json:"database"`
	Definition Definition      `json:"definition"`
	Directive  []byte          `json:"directive,omitempty"`
	Throughput json.RawMessage `json:"throughput,omitempty"`
}

// CreateContainerCommand makes a container. A directive, if given, is the first change of its feed. throughput may be nil.
func CreateContainerCommand(database string, definition Definition, directive []byte, throughput json.RawMessage) []byte {
	return encodeCommand(kindCreateContainer, &createContainer{database, definition, directive, throughput})
}

func (cmd *createContainer) apply(a *applier, outcome *Outcome) error {
	db, err := a.catalog.parent(cmd.Database)
	if err != nil {
		return err
	}
	if err := checkFree("container", cmd.Definition.Name, a.catalog.containerNames(db.Name)); err != nil {
		return err
	}
	c := &Container{DatabaseID: db.ID, Database: db.Name, Name: cmd.Definition.Name, Definition: cmd.Definition, Time: a.now, Throughput: cmd.Throughput}
	a.changeCatalog(func(cat *catalog) {
		c.ID, c.Epoch, c.Version, c.LSNOffset = cat.newID(), cat.Epoch, cat.Version, cat.LSNOffset
		cat.Containers = append(cat.Containers, c)
	})
	a.insist(func() (err error) {
		c.Feed, err = a.store.openFeed(c.ID, changefeed.Manifest{})
		return err
	})
	outcome.Container, outcome.Position = c, a.logDirective(c, cmd.Directive)
	return nil
}

type replaceContainer struct {
	ID         uint64     `json:"id"`
	Definition Definition `json:"definition"`
	Directive  []byte     `json:"directive,omitempty"`
	Guard
}

// ReplaceContainerCommand gives c a definition made by c.Definition.Revise, and appends the directive, if any.
func ReplaceContainerCommand(c *Container, definition Definition, directive []byte, guard Guard) ([]byte, error) {
	if definition.Name != c.Name {
		return nil, fault.New(fault.Invalid, "the definition's id is %q, but the container is %q; a container cannot be renamed", definition.Name, c.Name)
	}
	if !definition.Key.Equal(c.Definition.Key) {
		return nil, fault.New(fault.Invalid, "the partition key of %s is %s and cannot change; export the documents into a new container", c, c.Definition.Key)
	}
	if version := c.Definition.Key.Version(); definition.Key.Version() != version {
		return nil, fault.New(fault.Invalid, "the partition key of %s has version %d, which cannot change", c, version)
	}
	if !slices.EqualFunc(definition.UniqueKeys, c.Definition.UniqueKeys, func(a, b UniqueKey) bool { return compareTexts(a, b) == 0 }) {
		return nil, fault.New(fault.Forbidden, "the unique keys of %s cannot change; export the documents into a new container", c)
	}
	return encodeCommand(kindReplaceContainer, &replaceContainer{c.ID, definition, directive, guard}), nil
}

func (cmd *replaceContainer) apply(a *applier, outcome *Outcome) error {
	old, err := a.catalog.container(cmd.ID)
	if err != nil {
		return err
	}
	if err := cmd.checkETag(old.String(), old.address(), old.Version); err != nil {
		return err
	}
	was, will := old.Definition.archiveTTL(), cmd.Definition.archiveTTL()
	if will != was && will != document.Forever && (was == document.Forever || will < was) {
		if err := cmd.checkArchive(a, old, "lowering analyticalStorageTtl or turning sync off"); err != nil {
			return err
		}
	}
	c := *old
	a.changeCatalog(func(cat *catalog) {
		c.Definition, c.Version, c.Time, c.Lapsed = cmd.Definition, cat.Version, a.now, old.cutoffs(a.now)
		cat.Containers[slices.Index(cat.Containers, old)] = &c
	})
	outcome.Container, outcome.Position = &c, a.logDirective(&c, cmd.Directive)
	return nil
}

type appendDirective struct {
	ID        uint64 `json:"id"`
	Directive []byte `json:"directive"`
}

// DirectiveCommand appends a directive to c's feed.
func DirectiveCommand(c *Container, directive []byte) []byte {
	return encodeCommand(kindDirective, &appendDirective{c.ID, directive})
}

func (cmd *appendDirective) apply(a *applier, outcome *Outcome) error {
	c, err := a.catalog.container(cmd.ID)
	if err == nil {
		outcome.Position = a.logDirective(c, cmd.Directive)
	}
	return err
}

// logDirective returns the container's position.
func (a *applier) logDirective(c *Container, directive []byte) uint64 {
	t := a.begin(c)
	if len(directive) > 0 {
		t.log(changefeed.Change{Op: changefeed.OpDirective, Doc: directive})
	}
	t.commit()
	return t.progress.Position
}
