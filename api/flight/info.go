package flight

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"

	"github.com/freshetdb/freshet/internal/version"
)

func serverInfo() map[flightsql.SqlInfo]any {
	return map[flightsql.SqlInfo]any{
		flightsql.SqlInfoFlightSqlServerName:         "Freshet",
		flightsql.SqlInfoFlightSqlServerVersion:      version.Number,
		flightsql.SqlInfoFlightSqlServerArrowVersion: arrow.PkgVersion,
		flightsql.SqlInfoFlightSqlServerReadOnly:     false,
		flightsql.SqlInfoFlightSqlServerSql:          true,
		flightsql.SqlInfoFlightSqlServerSubstrait:    false,
		flightsql.SqlInfoFlightSqlServerTransaction:  int32(flightsql.SqlTransactionNone),
		flightsql.SqlInfoFlightSqlServerCancel:       true,
		flightsql.SqlInfoDDLCatalog:                  false,
		flightsql.SqlInfoDDLSchema:                   false,
		flightsql.SqlInfoDDLTable:                    false,
		flightsql.SqlInfoIdentifierCase:              int32(flightsql.SqlCaseSensitivityCaseInsensitive),
		flightsql.SqlInfoQuotedIdentifierCase:        int32(flightsql.SqlCaseSensitivityCaseInsensitive),
		flightsql.SqlInfoIdentifierQuoteChar:         `"`,
		flightsql.SqlInfoSearchStringEscape:          `\`,
		flightsql.SqlInfoSchemaTerm:                  "database",
		flightsql.SqlInfoAllTablesAreASelectable:     true,
		flightsql.SqlInfoSupportsColumnAliasing:      true,
		flightsql.SqlInfoTransactionsSupported:       false,
	}
}

func (c *commands) registerInfo() {
	for id, value := range serverInfo() {
		_ = c.RegisterSqlInfo(id, value) // it takes each of those types
	}
}

// infoRequest is a flightsql.GetSqlInfo.
type infoRequest []uint32

func (r infoRequest) GetInfo() []uint32 { return r }

// DoGetSqlInfo leaves out what the server does not know. The library would fail the whole call.
func (c *commands) DoGetSqlInfo(ctx context.Context, command flightsql.GetSqlInfo) (*arrow.Schema, chunks, error) { //nolint:revive // the library's name
	var known infoRequest
	for id := range serverInfo() {
		if len(command.GetInfo()) == 0 || slices.Contains(command.GetInfo(), uint32(id)) {
			known = append(known, uint32(id))
		}
	}
	if len(known) == 0 {
		return c.answer(schema_ref.SqlInfo)
	}
	slices.Sort(known)
	return c.BaseServer.DoGetSqlInfo(ctx, known)
}

func (c *commands) GetFlightInfoXdbcTypeInfo(_ context.Context, _ flightsql.GetXdbcTypeInfo, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return c.listing(descriptor, schema_ref.XdbcTypeInfo)
}

// DoGetXdbcTypeInfo lists the types of containers' leaves, in the order of their ODBC codes.
func (c *commands) DoGetXdbcTypeInfo(_ context.Context, command flightsql.GetXdbcTypeInfo) (*arrow.Schema, chunks, error) {
	const nullable, searchable = 1, 3
	var rows []row
	for _, t := range []struct {
		name string
		code int32
	}{{"BOOLEAN", -7}, {"BIGINT", -5}, {"DECIMAL", 3}, {"DOUBLE", 8}, {"VARCHAR", 12}, {"DATE", 91}, {zonedTimestamp, 93}} {
		if wanted := command.GetDataType(); wanted == nil || *wanted == t.code {
			rows = append(rows, row{
				"type_name": t.name, "data_type": t.code, "sql_data_type": t.code, "nullable": nullable, "searchable": searchable,
				"case_sensitive": t.name == "VARCHAR", "fixed_prec_scale": false,
			})
		}
	}
	return c.answer(schema_ref.XdbcTypeInfo, rows...)
}
