package unity

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/query/spark"
	"github.com/freshetdb/freshet/query/spark/dialect"
)

// deltaTablePath is where Delta Lake 4.4 asks for a table on the connector's behalf.
const deltaTablePath = Path + "/delta/v1/catalogs/{catalog}/schemas/{schema}/tables/{table}"

type deltaMetadata struct {
	Type       string    `json:"table-type"`
	ID         string    `json:"table-uuid"`
	Location   string    `json:"location"`
	Created    int64     `json:"created-time"`
	Columns    lake.Type `json:"columns"` // none, so that Delta takes those of the version that it reads
	Properties struct{}  `json:"properties"`
}

func (s server) loadDeltaTable(r *http.Request) (any, error) {
	c, err := s.findContainer(r.Context(), dialect.Name(r.PathValue("schema"))+"."+dialect.Name(r.PathValue("table")))
	if err != nil {
		return nil, err
	}
	if _, err := s.service.PrepareTable(r.Context(), api.Name{Database: c.Database, Container: c.Name}); err != nil {
		return nil, err
	}
	table := s.describeTable(r.PathValue("catalog"), c)
	return map[string]deltaMetadata{"metadata": {
		Type: table.Type, ID: table.ID, Location: escaped(table.Location), Created: *table.Created,
		Columns: lake.Type{Kind: lake.Struct},
	}}, nil
}

// escaped turns a storage_location into the URI that this route has.
func escaped(location string) string {
	scheme, rest, _ := strings.Cut(spark.Location(location), "://")
	host, path, _ := strings.Cut(rest, "/")
	return (&url.URL{Scheme: scheme, Host: host, Path: "/" + path}).String()
}

func grantNoDeltaCredentials(*http.Request) (any, error) {
	return map[string][]any{"storage-credentials": {}}, nil
}
