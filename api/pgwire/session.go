package pgwire

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
	"github.com/freshetdb/freshet/api/pgwire/values"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/query/catalog"
)

// maxNumberBytes is more than any number needs.
const maxNumberBytes = 400

// sessionView is the dialect.Session of one statement.
type sessionView struct {
	connection *connection
	ctx        context.Context //nolint:containedctx // the statement's
	params     []values.Param
	tables     map[string][]string // schemas by lower-case name
}

func (v *sessionView) ProcessID() uint32 { return v.connection.id }

func (v *sessionView) Settings() []dialect.Setting { return v.connection.settings.list() }

func (v *sessionView) UntypedParam(number int) string {
	if number < 1 || number > len(v.params) || v.params[number-1].OID != 0 || len(v.params[number-1].Data) > maxNumberBytes {
		return ""
	}
	return string(v.params[number-1].Data)
}

func (v *sessionView) IsTypedParam(number int) bool {
	return number >= 1 && number <= len(v.params) && values.SQLType(v.params[number-1].OID) != ""
}

// SearchPath leaves out the schemas that cannot hold a user's table.
func (v *sessionView) SearchPath() []string {
	return slices.DeleteFunc(dialect.Names(v.connection.settings[searchPathSetting]), func(schema string) bool {
		return schema == "" || schema == "$user" || schema == "pg_temp" || schema == catalog.SystemSchema
	})
}

func (v *sessionView) SchemasWith(table string) ([]string, error) {
	if v.tables == nil {
		if err := v.listTables(); err != nil {
			return nil, err
		}
	}
	return slices.Clone(v.tables[strings.ToLower(table)]), nil
}

func (v *sessionView) listTables() error {
	result, err := v.connection.server.service.SQL(v.ctx, wire.SQLRequest{
		SQL: "SELECT table_schema, table_name FROM information_schema.tables", Via: "postgres",
	})
	if err != nil {
		return err
	}
	defer result.Close()
	v.tables = map[string][]string{}
	return result.EachBatch(func(batch arrow.RecordBatch) error {
		schemas, names := batch.Column(0).(*array.String), batch.Column(1).(*array.String)
		for row := range schemas.Len() {
			// The strings point into the batch.
			name := strings.Clone(strings.ToLower(names.Value(row)))
			v.tables[name] = append(v.tables[name], strings.Clone(schemas.Value(row)))
		}
		return nil
	})
}
