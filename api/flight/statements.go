package flight

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/jsontext"
	"github.com/freshetdb/freshet/query"
)

// statementPrefix carries the version, and starts no ticket of Flight SQL's own.
const statementPrefix = "freshet1"

// statement is the content of a ticket or a handle.
type statement struct {
	wire.SQLRequest
	Nonce string `json:"nonce,omitempty"` // of a ticket, by which it is cancelled
}

func newStatement(ctx context.Context, sql string) statement {
	return statement{SQLRequest: wire.SQLRequest{
		SQL: sql, Engine: header(ctx, "engine"), Database: header(ctx, "database"), TimeZone: header(ctx, "timezone"), Via: "flight",
	}}
}

func isStatement(encoded []byte) bool { return bytes.HasPrefix(encoded, []byte(statementPrefix)) }

func (s statement) encode() ([]byte, error) {
	encoded, err := jsontext.Marshal(s)
	return append([]byte(statementPrefix), encoded...), err
}

func decodeStatement(encoded []byte) (statement, error) {
	s := statement{SQLRequest: wire.SQLRequest{Via: "flight"}}
	if !isStatement(encoded) || json.Unmarshal(encoded[len(statementPrefix):], &s) != nil {
		return s, fault.New(fault.Invalid, "the ticket or the prepared statement's handle is not one that Freshet gave")
	}
	return s, nil
}

// info has no schema. A write may add a column before the ticket is redeemed, and clients refuse a stream whose
// schema is not the promised one.
func (s statement) info(descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	s.Nonce = rand.Text()
	ticket, err := s.encode()
	return infoFor(descriptor, ticket), err
}

func infoFor(descriptor *flight.FlightDescriptor, ticket []byte) *flight.FlightInfo {
	return &flight.FlightInfo{
		FlightDescriptor: descriptor, Endpoint: []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: ticket}}},
		TotalRecords: -1, TotalBytes: -1, Ordered: true,
	}
}

func (c *commands) GetFlightInfoStatement(ctx context.Context, command flightsql.StatementQuery, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return newStatement(ctx, command.GetQuery()).info(descriptor)
}

func (c *commands) GetFlightInfoPreparedStatement(_ context.Context, command flightsql.PreparedStatementQuery, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	prepared, err := decodeStatement(command.GetPreparedStatementHandle())
	if err != nil {
		return nil, err
	}
	return prepared.info(descriptor)
}

func (c *commands) GetSchemaStatement(ctx context.Context, command flightsql.StatementQuery, _ *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	return c.schemaOf(ctx, newStatement(ctx, command.GetQuery()))
}

func (c *commands) GetSchemaPreparedStatement(ctx context.Context, command flightsql.PreparedStatementQuery, _ *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	prepared, err := decodeStatement(command.GetPreparedStatementHandle())
	if err != nil {
		return nil, err
	}
	return c.schemaOf(ctx, prepared)
}

func (c *commands) schemaOf(ctx context.Context, s statement) (*flight.SchemaResult, error) {
	description, err := c.service.DescribeSQL(ctx, s.SQLRequest)
	if err != nil {
		return nil, err
	}
	return &flight.SchemaResult{Schema: flight.SerializeSchema(description.Schema, c.Alloc)}, nil
}

func (c *commands) CreatePreparedStatement(ctx context.Context, request flightsql.ActionCreatePreparedStatementRequest) (result flightsql.ActionCreatePreparedStatementResult, err error) {
	prepared := newStatement(ctx, request.GetQuery())
	if result.Handle, err = prepared.encode(); err != nil {
		return result, err
	}
	description, err := c.service.DescribeSQL(ctx, prepared.SQLRequest)
	// ADBC prepares every statement, also one that is only right with its parameters' own types. Running it will tell.
	if errors.Is(err, query.ErrNoDescription) || errors.Is(err, fault.Invalid) && strings.ContainsAny(prepared.SQL, "?$") {
		return result, nil
	} else if err != nil {
		return result, err
	}
	fields := make([]arrow.Field, len(description.Params))
	for i, param := range description.Params {
		fields[i] = arrow.Field{Name: param.Name, Type: arrowType(param.Type), Nullable: true}
	}
	result.DatasetSchema, result.ParameterSchema = description.Schema, arrow.NewSchema(fields, nil)
	result.IsUpdate = new(len(description.Columns) == 0)
	return result, nil
}

func (*commands) ClosePreparedStatement(context.Context, flightsql.ActionClosePreparedStatementRequest) error {
	return nil
}

func (*commands) DoPutPreparedStatementQuery(_ context.Context, command flightsql.PreparedStatementQuery, params flight.MessageReader, _ flight.MetadataWriter) ([]byte, error) {
	bound, err := bind(command.GetPreparedStatementHandle(), params)
	if err != nil {
		return nil, err
	}
	return bound.encode()
}

func (c *commands) DoPutPreparedStatementUpdate(ctx context.Context, command flightsql.PreparedStatementUpdate, params flight.MessageReader) (int64, error) {
	bound, err := bind(command.GetPreparedStatementHandle(), params)
	if err != nil {
		return 0, err
	}
	return c.update(ctx, bound)
}

func (c *commands) DoPutCommandStatementUpdate(ctx context.Context, command flightsql.StatementUpdate) (int64, error) {
	return c.update(ctx, newStatement(ctx, command.GetQuery()))
}

// update runs a statement to its end, and returns the number of rows that it wrote or gave.
func (c *commands) update(ctx context.Context, s statement) (int64, error) {
	result, err := c.service.SQL(ctx, s.SQLRequest)
	if err != nil {
		return 0, err
	}
	defer result.Close()
	err = result.EachBatch(func(arrow.RecordBatch) error { return nil })
	return result.Stats().Rows, err
}

func (c *commands) redeem(ticket statement, stream flight.FlightService_DoGetServer) error {
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	c.running.Store(ticket.Nonce, &cancel)
	defer c.running.CompareAndDelete(ticket.Nonce, &cancel)
	result, err := c.service.SQL(ctx, ticket.SQLRequest)
	if err != nil {
		return err
	}
	defer result.Close()
	return send(stream, result)
}

// CancelFlightInfo stops a ticket that is being redeemed. Only its holder knows the nonce.
func (c *commands) CancelFlightInfo(_ context.Context, request *flight.CancelFlightInfoRequest) (flight.CancelFlightInfoResult, error) {
	status := flight.CancelStatusNotCancellable
	for _, endpoint := range request.GetInfo().GetEndpoint() {
		ticket, err := decodeStatement(endpoint.GetTicket().GetTicket())
		if cancel, running := c.running.Load(ticket.Nonce); err == nil && running && ticket.Nonce != "" {
			(*cancel.(*context.CancelCauseFunc))(fmt.Errorf("%w by its client", query.ErrCancelled))
			status = flight.CancelStatusCancelled
		}
	}
	return flight.CancelFlightInfoResult{Status: status}, nil
}
