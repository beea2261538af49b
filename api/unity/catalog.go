package unity

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/spark/dialect"
)

// times are Unix milliseconds. Polars wants both members, even if null.
type times struct {
	Created *int64 `json:"created_at"`
	Updated *int64 `json:"updated_at"`
}

type catalogInfo struct {
	Name       string   `json:"name"`
	Properties struct{} `json:"properties"`
	times
}

type schemaInfo struct {
	Name       string   `json:"name"`
	Catalog    string   `json:"catalog_name"`
	FullName   string   `json:"full_name"`
	ID         string   `json:"schema_id"`
	Properties struct{} `json:"properties"`
	times
}

func listCatalogs(*http.Request) (any, error) {
	return map[string]any{"catalogs": []catalogInfo{{Name: Catalog}}}, nil
}

func readCatalog(r *http.Request) (any, error) { return catalogInfo{Name: r.PathValue("name")}, nil }

func catalogOf(r *http.Request) string { return cmp.Or(r.URL.Query().Get("catalog_name"), Catalog) }

func describeSchema(catalog string, db *docstore.Database) schemaInfo {
	return schemaInfo{Name: db.Name, Catalog: catalog, FullName: catalog + "." + db.Name, ID: db.RID()}
}

func (s server) listSchemas(r *http.Request) (any, error) {
	databases, err := s.service.Databases(r.Context())
	schemas := make([]schemaInfo, len(databases))
	for i, db := range databases {
		schemas[i] = describeSchema(catalogOf(r), db)
	}
	return map[string]any{"schemas": schemas}, err
}

func (s server) readSchema(r *http.Request) (any, error) {
	catalog, name, _ := strings.Cut(r.PathValue("name"), ".")
	db, err := s.findDatabase(r.Context(), name)
	if err != nil {
		return nil, err
	}
	return describeSchema(catalog, db), nil
}

func (s server) listTables(r *http.Request) (any, error) {
	db, err := s.findDatabase(r.Context(), r.URL.Query().Get("schema_name"))
	if err != nil {
		return nil, err
	}
	_, containers, err := s.service.Containers(r.Context(), db.Name)
	tables := []tableInfo{}
	for _, c := range containers {
		if c.Definition.Sync {
			tables = append(tables, s.describeTable(catalogOf(r), c))
		}
	}
	return map[string]any{"tables": tables}, err
}

func (s server) readTable(r *http.Request) (any, error) {
	// Polars does not escape a % in the path, and repeats the name in the query.
	catalog, name, _ := strings.Cut(cmp.Or(r.URL.Query().Get("full_name"), r.PathValue("name")), ".")
	c, err := s.findContainer(r.Context(), name)
	if err != nil {
		return nil, err
	}
	schema, err := s.service.PrepareTable(r.Context(), api.Name{Database: c.Database, Container: c.Name})
	if err != nil {
		return nil, err
	}
	table := s.describeTable(catalog, c)
	table.Columns, err = describeColumns(schema)
	return table, err
}

// spellings lists the ways in which clients write a part of a dotted name: Spark quotes it if it is no plain word.
func spellings(name string) []string { return []string{name, dialect.Name(name)} }

func (s server) findDatabase(ctx context.Context, name string) (*docstore.Database, error) {
	databases, err := s.service.Databases(ctx)
	for _, db := range databases {
		for _, spelled := range spellings(db.Name) {
			if strings.EqualFold(spelled, name) {
				return db, nil
			}
		}
	}
	return nil, cmp.Or(err, error(fault.New(fault.NotFound, "there is no database %q", name)))
}

// findContainer tries each database as the start of a name, since both of its parts may hold dots.
func (s server) findContainer(ctx context.Context, name string) (found *docstore.Container, err error) {
	databases, err := s.service.Databases(ctx)
	if err != nil {
		return nil, err
	}
	for _, db := range databases {
		for _, start := range spellings(db.Name) {
			if len(name) <= len(start) || !strings.EqualFold(name[:len(start)+1], start+".") {
				continue
			}
			_, containers, err := s.service.Containers(ctx, db.Name)
			if err != nil {
				return nil, err
			}
			for _, c := range containers {
				if rest := name[len(start)+1:]; !strings.EqualFold(rest, c.Name) && !strings.EqualFold(rest, dialect.Name(c.Name)) {
					continue
				}
				if found != nil {
					return nil, fault.New(fault.Invalid, "%q names two containers: put the database's name in backquotes", name)
				}
				found = c
			}
		}
	}
	if found == nil {
		return nil, fault.New(fault.NotFound, "there is no container %q", name)
	}
	return found, nil
}
