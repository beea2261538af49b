package api

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
)

const (
	definitionsRecord  = "definitions"
	definitionsVersion = 1
	// Every change replicates the whole record.
	maxDefinitionsBytes = 1 << 20
)

// storedDefinitions is the record of all views and external tables.
type storedDefinitions struct {
	Version     int                `json:"version"`
	Definitions []storedDefinition `json:"definitions"`
}

// storedDefinition lapses with its database, whose id is never used again. The default database has the id 0.
type storedDefinition struct {
	DatabaseID uint64 `json:"databaseId"`
	query.Definition
}

// sqlCatalog keeps the definitions in the replicated store.
type sqlCatalog struct {
	service *Service
	decoded atomic.Pointer[query.Definitions]
}

func (c *sqlCatalog) Current() (*query.Definitions, error) {
	view := c.service.store.View()
	digest := fnv.New64a()
	fmt.Fprint(digest, view.Record(definitionsRecord).Version)
	for _, db := range view.Databases() {
		fmt.Fprint(digest, " ", db.ID)
	}
	if cached := c.decoded.Load(); cached != nil && cached.Version == digest.Sum64() {
		return cached, nil
	}
	current, err := definitionsIn(view)
	if err == nil {
		current.Version = digest.Sum64()
		c.decoded.Store(current)
	}
	return current, err
}

func (c *sqlCatalog) Update(ctx context.Context, change func(*query.Definitions) error) error {
	return updateRecord(ctx, c.service, definitionsRecord, func(stored *storedDefinitions) error {
		if _, err := c.service.caller(ctx); err != nil { // the barrier may have brought the key's revocation
			return err
		}
		view := c.service.store.View()
		known, err := stored.within(view)
		if err != nil {
			return err
		}
		if err := change(known); err != nil {
			return err
		}
		*stored = storedDefinitions{Version: definitionsVersion}
		for _, definition := range known.All {
			stored.Definitions = append(stored.Definitions, storedDefinition{databaseID(view, definition.Database), definition})
		}
		encoded, err := json.Marshal(stored)
		if len(encoded) > maxDefinitionsBytes {
			return fault.New(fault.TooLarge, "all views and external tables together may take %d bytes, and would take %d; drop some", maxDefinitionsBytes, len(encoded))
		}
		return err
	})
}

func definitionsIn(view *docstore.View) (*query.Definitions, error) {
	stored, err := readRecord[storedDefinitions](view, definitionsRecord)
	if err != nil {
		return nil, err
	}
	return stored.within(view)
}

func (stored storedDefinitions) checkVersion() error {
	if stored.Version > definitionsVersion {
		return fmt.Errorf("the views and external tables are stored in format %d, and this node reads %d: upgrade it", stored.Version, definitionsVersion)
	}
	return nil
}

func (stored storedDefinitions) within(view *docstore.View) (*query.Definitions, error) {
	if err := stored.checkVersion(); err != nil {
		return nil, err
	}
	known := &query.Definitions{}
	for _, db := range view.Databases() {
		known.Databases = append(known.Databases, db.Name)
	}
	for _, definition := range stored.Definitions {
		if definition.DatabaseID == databaseID(view, definition.Database) {
			known.All = append(known.All, definition.Definition)
		}
	}
	return known, nil
}

func databaseID(view *docstore.View, name string) uint64 {
	i := slices.IndexFunc(view.Databases(), func(db *docstore.Database) bool { return db.Name == name })
	if i < 0 || strings.EqualFold(name, query.DefaultDatabase) {
		return 0
	}
	return view.Databases()[i].ID
}

// checkNotDefined refuses a container the name of a view or an external table.
func (s *Service) checkNotDefined(database, name string) error {
	known, err := definitionsIn(s.store.View())
	if err != nil {
		return err
	}
	if i := known.Index(database, name); i >= 0 {
		return fault.New(fault.Conflict, "the SQL %s %s.%s exists; drop it, or choose another name", known.All[i].Kind, database, known.All[i].Name)
	}
	return nil
}
