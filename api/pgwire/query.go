package pgwire

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
	"github.com/freshetdb/freshet/api/pgwire/values"
	"github.com/freshetdb/freshet/api/wire"
)

// maxRunning keeps one connection's cursors from taking all places in the engine, and then waiting for another.
const maxRunning = 4

// request puts a statement into the terms of the service, less its parameters.
func (c *connection) request(ctx context.Context, statement *dialect.Statement, params []values.Param) (wire.SQLRequest, *dialect.Translation, error) {
	session := &sessionView{connection: c, ctx: ctx, params: params}
	request := wire.SQLRequest{TimeZone: c.settings.engineZone(), TimeoutMs: c.settings.timeout().Milliseconds(), Via: "postgres"}
	if path := session.SearchPath(); len(path) > 0 && path[0] != dialect.AnySchema {
		request.Database = path[0]
	}
	t, err := dialect.Translate(statement, session)
	// What clients ask about the catalog and the session is PostgreSQL's SQL, whichever engine reads the data.
	if engine := c.settings[engineSetting]; engine != embeddedEngine && (err != nil || !t.Introspects) {
		request.Engine, t, err = engine, dialect.Verbatim(statement), nil
	}
	if err != nil {
		return request, nil, err
	}
	request.SQL = t.SQL
	return request, t, nil
}

func (c *connection) startQuery(statement *dialect.Statement, params []values.Param) (_ *rows, err error) {
	running := 0
	for _, p := range c.portals {
		if p.rows != nil && !p.rows.ended {
			running++
		}
	}
	if running >= maxRunning {
		return nil, newError(limitExceeded, "a connection runs at most %d queries at once; read a cursor to its end, or close it", maxRunning)
	}
	ctx, cancel := context.WithCancelCause(c.ctx)
	defer c.cancellable(cancel)()
	defer func() {
		if err != nil {
			cancel(nil)
		}
	}()
	request, t, err := c.request(ctx, statement, params)
	if err == nil {
		err = c.addParams(&request, t, params)
	}
	if err != nil {
		return nil, err
	}
	result, err := c.server.service.SQL(ctx, request)
	if err != nil {
		return nil, statementError(err, t)
	}
	for _, change := range t.Changes {
		if err := c.set(change.Name, change.Value, change.Local); err != nil {
			result.Close()
			return nil, err
		}
	}
	return &rows{result: result, ctx: ctx, cancel: cancel, translation: t, fields: values.Fields(result.Columns()), zone: c.settings.zone()}, nil
}

func (c *connection) addParams(request *wire.SQLRequest, t *dialect.Translation, params []values.Param) (err error) {
	decoded := make([]any, len(t.Params))
	for i, use := range t.Params {
		if use.Number > len(params) {
			return newError(undefinedParameter, "there is no parameter $%d", use.Number)
		}
		param := params[use.Number-1]
		if untyped := values.SQLType(param.OID) == "" && param.Format == pgproto3.TextFormat; untyped && use.Array {
			param.OID = pgtype.TextArrayOID
		} else if untyped && use.Type == "bytea" {
			param.OID = pgtype.ByteaOID
		}
		if decoded[i], err = c.decoder.Decode(param); err != nil {
			return newError(invalidText, "the parameter $%d cannot be read: %v", use.Number, err)
		}
		request.ParamTypes = append(request.ParamTypes, paramType(use, param.OID))
	}
	if len(decoded) > 0 {
		if request.Params, err = json.Marshal(decoded); err != nil {
			return newError(invalidText, "a parameter cannot be read: %v", err)
		}
	}
	return nil
}

func paramType(use dialect.Param, oid uint32) string {
	switch declared := values.SQLType(oid); {
	case use.Type == "numeric" && !use.Array:
		return values.SQLType(pgtype.NumericOID)
	case declared == "" && use.Array:
		return values.SQLType(pgtype.TextArrayOID)
	default:
		return declared
	}
}

// describePrepared runs nothing. It settles the types of the parameters that the client left open.
func (c *connection) describePrepared(p *prepared) ([]pgproto3.FieldDescription, error) {
	statement, err := parseOne(p.text)
	if err != nil {
		return nil, err
	}
	command, err := c.commandOf(statement)
	switch {
	case err != nil:
		return nil, err
	case command.cursor != "" && c.portals[command.cursor] != nil:
		return c.describePortal(&portal{command: command})
	}
	query := cmp.Or(command.query, command.declares)
	if query == nil {
		return nil, nil
	}
	ctx, cancel := context.WithCancelCause(c.ctx)
	defer cancel(nil)
	defer c.cancellable(cancel)()
	request, t, err := c.request(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	for _, use := range t.Params {
		request.ParamTypes = append(request.ParamTypes, paramType(use, p.paramTypes[use.Number-1]))
	}
	description, err := c.server.service.DescribeSQL(ctx, request)
	if err != nil {
		return nil, statementError(err, t)
	}
	for _, param := range description.Params {
		if i, err := strconv.Atoi(param.Name); err == nil && i >= 1 && i <= len(t.Params) {
			use := t.Params[i-1]
			oid := values.ParamOID(param.Type)
			// With no type, a client sends any value as text, which then takes the other operand's type.
			if use.Array {
				oid = values.ArrayOID(use.Type)
			} else if use.Computed && oid == pgtype.TextOID {
				oid = 0
			}
			p.paramTypes[use.Number-1] = cmp.Or(p.paramTypes[use.Number-1], oid)
		}
	}
	if command.query == nil {
		return nil, nil
	}
	return values.Fields(description.Columns), nil
}

// define runs a statement that changes a definition, such as CREATE VIEW.
func (c *connection) define(p *portal) (tag string, err error) {
	if c.settings.readOnly() {
		return "", newError(readOnlyTransaction, "cannot change a definition in a read-only transaction")
	}
	rows, err := c.startQuery(p.statement, p.params)
	if err != nil {
		return "", err
	}
	defer rows.close()
	if c.transaction != nil {
		c.transaction.definitions++
	}
	return rows.result.Command(), nil
}
