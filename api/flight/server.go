package flight

import (
	"cmp"
	"context"
	"encoding/base64"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	flightpb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/internal/fault"
)

// commands implements the commands of Flight SQL.
type commands struct {
	flightsql.BaseServer
	service *api.Service
	running sync.Map // the context.CancelCauseFunc of each ticket that is being redeemed, by its nonce
}

// server is the Flight service. It takes over some calls from the library's router.
type server struct {
	flight.FlightServer
	commands *commands
}

// New returns the Flight service and its implementation, for grpc.Server.RegisterService.
func New(service *api.Service) (grpc.ServiceDesc, flight.FlightServer) {
	c := &commands{service: service}
	c.Alloc = memory.DefaultAllocator
	c.registerInfo()
	return flightpb.FlightService_ServiceDesc, &server{flightsql.NewFlightServerWithAllocator(c, cappedAllocator{c.Alloc}), c}
}

func header(ctx context.Context, name string) string {
	return strings.Join(metadata.ValueFromIncomingContext(ctx, name), ",")
}

// Authorization returns a call's Authorization header. A user and a password, which is how many tools log in to
// Flight, become the bearer key that the password is.
func Authorization(ctx context.Context) string {
	authorization := header(ctx, "authorization")
	encoded, isBasic := strings.CutPrefix(authorization, "Basic ")
	if !isBasic {
		return authorization
	}
	decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=")) // what is not base64 gives no key
	_, password, _ := strings.Cut(string(decoded), ":")
	return "Bearer " + password
}

// Handshake gives the key back as the token for later calls.
func (*server) Handshake(stream flight.FlightService_HandshakeServer) error {
	return stream.SendHeader(metadata.Pairs("authorization", Authorization(stream.Context())))
}

func (s *server) DoGet(ticket *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	if !isStatement(ticket.GetTicket()) {
		return s.FlightServer.DoGet(ticket, stream)
	}
	redeemed, err := decodeStatement(ticket.GetTicket())
	if err != nil {
		return err
	}
	return s.commands.redeem(redeemed, stream)
}

// DoPut turns panics into errors, because the library trusts the Arrow messages that it reads.
func (s *server) DoPut(stream flight.FlightService_DoPutServer) (err error) {
	upload := &upload{FlightService_DoPutServer: stream, service: s.commands.service}
	defer func() {
		upload.release()
		if failure := recover(); failure != nil {
			err = fault.New(fault.Invalid, "the Arrow data is not valid: %v", failure)
		}
		err = cmp.Or(upload.refusal, err)
	}()
	return s.FlightServer.DoPut(upload)
}

// CloseSession has nothing to close.
func (*commands) CloseSession(context.Context, *flight.CloseSessionRequest) (*flight.CloseSessionResult, error) {
	return &flight.CloseSessionResult{Status: flight.CloseSessionResultClosed}, nil
}
