package unity

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/query/spark"
	"github.com/freshetdb/freshet/query/spark/dialect"
)

type tableInfo struct {
	Name       string       `json:"name"`
	Catalog    string       `json:"catalog_name"`
	Schema     string       `json:"schema_name"`
	ID         string       `json:"table_id"`
	Type       string       `json:"table_type"`
	Format     string       `json:"data_source_format"`
	Location   string       `json:"storage_location"`
	Columns    []columnInfo `json:"columns,omitempty"` // not in a list, which would have to read every table
	Properties struct{}     `json:"properties"`
	times
}

type columnInfo struct {
	Name     string `json:"name"`
	TypeName string `json:"type_name"`
	TypeText string `json:"type_text"`
	TypeJSON string `json:"type_json"`
	Position int    `json:"position"`
	Nullable bool   `json:"nullable"`
}

func (s server) describeTable(catalog string, c *docstore.Container) tableInfo {
	created := c.Time / 1000
	return tableInfo{
		Name: c.Name, Catalog: catalog, Schema: c.Database, ID: tableID(c), Type: "EXTERNAL", Format: "DELTA",
		Location: storageLocation(s.service.TableLocation(c)), times: times{Created: &created},
	}
}

// storageLocation spells a location so that Spark, which takes it for a Hadoop path, and Polars, which takes it for a
// URL if it has a scheme, find the same folder.
func storageLocation(location string) string {
	if filepath.IsAbs(location) && strings.ContainsAny(location, "%#?") {
		return location
	}
	return spark.Location(location)
}

// tableID is a UUID, which clients insist on. A container that takes a dropped one's name has another.
func tableID(c *docstore.Container) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%s/%d", c.RID(), c.Time)).String()
}

func describeColumns(schema lake.Type) ([]columnInfo, error) {
	columns := make([]columnInfo, len(schema.Fields))
	for i, f := range schema.Fields {
		field, err := json.Marshal(map[string]any{"name": f.Name, "type": f.Type, "nullable": true, "metadata": struct{}{}})
		if err != nil {
			return nil, err
		}
		columns[i] = columnInfo{
			Name: f.Name, TypeName: strings.ToUpper(string(f.Type.Kind)), TypeText: typeText(f.Type), TypeJSON: string(field),
			Position: i, Nullable: true,
		}
	}
	return columns, nil
}

// typeText spells a type for Spark's parser.
func typeText(t lake.Type) string {
	switch t.Kind {
	case lake.Struct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = dialect.Name(f.Name) + ":" + typeText(f.Type)
		}
		return "struct<" + strings.Join(fields, ",") + ">"
	case lake.Array:
		return "array<" + typeText(*t.Element) + ">"
	case lake.Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case lake.Long:
		return "bigint"
	default:
		return string(t.Kind)
	}
}
