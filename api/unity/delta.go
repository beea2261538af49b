package unity

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/lake"
)

// deltaTablePath is where Delta Lake 4.4 asks for a table on the connector's behalf.
const deltaTablePath = Path + "/delta/v1/catalogs/{catalog}/schemas/{schema}/tables/{table}"

type deltaMetadata struct {
	Type       string    `json:"table-type"`
	ID         string    `json:"table-uuid"`
	Location   string    `json:"location"`
	Created    int64     `json:"created-time"`
	Columns    lake.Type `json:"columns"`
	Properties struct{}  `json:"properties"`
}

func (s server) loadDeltaTable(r *http.Request) (any, error) {
	c, err := s.findContainer(r.Context(), quote(r.PathValue("schema"))+"."+quote(r.PathValue("table")))
	if err != nil {
		return nil, err
	}
	schema, err := s.service.PrepareTable(r.Context(), api.Name{Database: c.Database, Container: c.Name})
	if err != nil {
		return nil, err
	}
	table := s.describeTable(r.PathValue("catalog"), c)
	return map[string]deltaMetadata{"metadata": {
		Type: table.Type, ID: table.ID, Location: escaped(table.Location), Created: table.Created, Columns: schema,
	}}, nil
}

// escaped turns a Hadoop path, which storage_location is, into the URI that this route has.
func escaped(location string) string {
	scheme, rest, _ := strings.Cut(location, "://")
	host, path, _ := strings.Cut(rest, "/")
	return (&url.URL{Scheme: scheme, Host: host, Path: "/" + path}).String()
}

func grantNoDeltaCredentials(*http.Request) (any, error) {
	return map[string][]any{"storage-credentials": {}}, nil
}
