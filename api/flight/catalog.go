package flight

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
	"github.com/freshetdb/freshet/query/encode"
)

// Tables have two-part names, so there is no catalog, and a database is what Flight SQL calls a schema.

type (
	chunks = <-chan flight.StreamChunk
	row    = map[string]any
)

func (c *commands) listing(descriptor *flight.FlightDescriptor, schema *arrow.Schema) (*flight.FlightInfo, error) {
	info := infoFor(descriptor, descriptor.Cmd)
	info.Schema = flight.SerializeSchema(schema, c.Alloc)
	return info, nil
}

// answer leaves null the fields that a row lacks.
func (c *commands) answer(schema *arrow.Schema, rows ...row) (*arrow.Schema, chunks, error) {
	text, err := json.Marshal(append([]row{}, rows...))
	if err != nil {
		return nil, nil, err
	}
	batch, _, err := array.RecordFromJSON(c.Alloc, schema, bytes.NewReader(text))
	if err != nil {
		return nil, nil, err
	}
	answer := make(chan flight.StreamChunk, 1)
	answer <- flight.StreamChunk{Data: batch}
	close(answer)
	return schema, answer, nil
}

// catalogQuery is for the embedded engine, whichever one the connection has chosen.
func catalogQuery(sql string) statement {
	var s statement
	s.SQL, s.Via = sql, "flight"
	return s
}

// ask runs a query that gives strings.
func (c *commands) ask(ctx context.Context, sql string, params ...any) (_ [][]string, err error) {
	s := catalogQuery(sql)
	if s.Params, err = json.Marshal(params); err != nil {
		return nil, err
	}
	result, err := c.service.SQL(ctx, s.SQLRequest)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	var text bytes.Buffer
	if err := encode.JSON(&text, result); err != nil {
		return nil, err
	}
	var answer struct{ Rows [][]string }
	err = json.Unmarshal(text.Bytes(), &answer)
	return answer.Rows, err
}

func namesCatalog(catalog *string) bool { return catalog != nil && *catalog != "" }

func (c *commands) GetFlightInfoCatalogs(_ context.Context, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return c.listing(descriptor, schema_ref.Catalogs)
}

func (c *commands) DoGetCatalogs(context.Context) (*arrow.Schema, chunks, error) {
	return c.answer(schema_ref.Catalogs)
}

func (c *commands) GetFlightInfoSchemas(_ context.Context, _ flightsql.GetDBSchemas, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return c.listing(descriptor, schema_ref.DBSchemas)
}

func (c *commands) DoGetDBSchemas(ctx context.Context, command flightsql.GetDBSchemas) (*arrow.Schema, chunks, error) {
	if namesCatalog(command.GetCatalog()) {
		return c.answer(schema_ref.DBSchemas)
	}
	databases, err := c.service.Databases(ctx)
	if err != nil {
		return nil, nil, err
	}
	names := []string{}
	for _, database := range databases {
		names = append(names, database.Name)
	}
	found, err := c.ask(ctx, `SELECT name FROM (SELECT unnest($1::VARCHAR[]) AS name UNION SELECT "database" FROM sys.tables)
		WHERE name LIKE coalesce($2, '%') ESCAPE '\' ORDER BY name`, names, command.GetDBSchemaFilterPattern())
	if err != nil {
		return nil, nil, err
	}
	var rows []row
	for _, database := range found {
		rows = append(rows, row{"db_schema_name": database[0]})
	}
	return c.answer(schema_ref.DBSchemas, rows...)
}

func tablesSchema(command flightsql.GetTables) *arrow.Schema {
	if command.GetIncludeSchema() {
		return schema_ref.TablesWithIncludedSchema
	}
	return schema_ref.Tables
}

func (c *commands) GetFlightInfoTables(_ context.Context, command flightsql.GetTables, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return c.listing(descriptor, tablesSchema(command))
}

func (c *commands) DoGetTables(ctx context.Context, command flightsql.GetTables) (*arrow.Schema, chunks, error) {
	if namesCatalog(command.GetCatalog()) {
		return c.answer(tablesSchema(command))
	}
	found, err := c.ask(ctx, `SELECT "database", name, CASE kind WHEN 'view' THEN 'VIEW' ELSE 'TABLE' END FROM sys.tables
		WHERE "database" LIKE coalesce($1, '%') ESCAPE '\' AND name LIKE coalesce($2, '%') ESCAPE '\' ORDER BY ALL`,
		command.GetDBSchemaFilterPattern(), command.GetTableNameFilterPattern())
	if err != nil {
		return nil, nil, err
	}
	var rows []row
	for _, table := range found {
		database, name, kind := table[0], table[1], table[2]
		if kinds := command.GetTableTypes(); len(kinds) > 0 && !slices.ContainsFunc(kinds, func(k string) bool { return strings.EqualFold(k, kind) }) {
			continue
		}
		listed := row{"db_schema_name": database, "table_name": name, "table_type": kind}
		if command.GetIncludeSchema() {
			if listed["table_schema"], err = c.tableSchema(ctx, database, name); err != nil {
				return nil, nil, err
			}
		}
		rows = append(rows, listed)
	}
	return c.answer(tablesSchema(command), rows...)
}

// tableSchema gives no columns for a table that cannot be queried, such as a broken view, so that the others are listed.
func (c *commands) tableSchema(ctx context.Context, database, name string) ([]byte, error) {
	described, err := c.schemaOf(ctx, catalogQuery("SELECT * FROM "+sqltext.Name(database)+"."+sqltext.Name(name)))
	if errors.Is(err, fault.Invalid) || errors.Is(err, fault.NotFound) {
		return flight.SerializeSchema(arrow.NewSchema(nil, nil), c.Alloc), nil
	}
	return described.GetSchema(), err
}

func (c *commands) GetFlightInfoTableTypes(_ context.Context, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return c.listing(descriptor, schema_ref.TableTypes)
}

func (c *commands) DoGetTableTypes(context.Context) (*arrow.Schema, chunks, error) {
	return c.answer(schema_ref.TableTypes, row{"table_type": "TABLE"}, row{"table_type": "VIEW"})
}

// No table has keys: an id is unique only within its partition.

func (c *commands) GetFlightInfoPrimaryKeys(_ context.Context, _ flightsql.TableRef, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return c.listing(descriptor, schema_ref.PrimaryKeys)
}

func (c *commands) DoGetPrimaryKeys(context.Context, flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return c.answer(schema_ref.PrimaryKeys)
}

func (c *commands) GetFlightInfoExportedKeys(_ context.Context, _ flightsql.TableRef, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return c.listing(descriptor, schema_ref.ExportedKeys)
}

func (c *commands) DoGetExportedKeys(context.Context, flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return c.answer(schema_ref.ExportedKeys)
}

func (c *commands) GetFlightInfoImportedKeys(_ context.Context, _ flightsql.TableRef, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return c.listing(descriptor, schema_ref.ImportedKeys)
}

func (c *commands) DoGetImportedKeys(context.Context, flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return c.answer(schema_ref.ImportedKeys)
}

func (c *commands) GetFlightInfoCrossReference(_ context.Context, _ flightsql.CrossTableRef, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return c.listing(descriptor, schema_ref.CrossReference)
}

func (c *commands) DoGetCrossReference(context.Context, flightsql.CrossTableRef) (*arrow.Schema, chunks, error) {
	return c.answer(schema_ref.CrossReference)
}
