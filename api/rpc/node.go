package rpc

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

const (
	// A node that needs longer than this to confirm that it is up to date is not one for a client to choose.
	servingLimit   = time.Second
	healthInterval = 250 * time.Millisecond
)

func (h *handlers) DescribeNode(ctx context.Context, _ *pb.Empty) (*pb.Node, error) {
	ctx, cancel := context.WithTimeout(ctx, servingLimit)
	defer cancel()
	_, err := h.service.View(ctx)
	node := &pb.Node{ClusterId: h.service.ClusterID(), Serving: err == nil && h.ready()}
	for _, member := range h.service.Members() {
		node.Members = append(node.Members, &pb.Node_Member{Id: member.ID, Role: member.Role, GrpcAddress: member.GRPCAddress})
	}
	return node, nil
}

func (h *handlers) ready() bool { return h.serving.Err() == nil && h.service.Ready() }

// health is the standard health service. It asks the node each time, so it is never out of date.
type health struct {
	grpc_health_v1.UnimplementedHealthServer
	handlers *handlers
}

func (h health) state(service string) grpc_health_v1.HealthCheckResponse_ServingStatus {
	switch {
	case service != "" && service != pb.Freshet_ServiceDesc.ServiceName:
		return grpc_health_v1.HealthCheckResponse_SERVICE_UNKNOWN
	case h.handlers.ready():
		return grpc_health_v1.HealthCheckResponse_SERVING
	}
	return grpc_health_v1.HealthCheckResponse_NOT_SERVING
}

func (h health) Check(_ context.Context, request *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	state := h.state(request.Service)
	if state == grpc_health_v1.HealthCheckResponse_SERVICE_UNKNOWN {
		return nil, status.Errorf(codes.NotFound, "there is no such service: ask for %s, or for none", pb.Freshet_ServiceDesc.ServiceName)
	}
	return &grpc_health_v1.HealthCheckResponse{Status: state}, nil
}

func (h health) Watch(request *grpc_health_v1.HealthCheckRequest, stream grpc.ServerStreamingServer[grpc_health_v1.HealthCheckResponse]) error {
	ctx, cancel := h.handlers.whileServing(stream.Context())
	defer cancel(nil)
	tick := time.Tick(healthInterval)
	for sent := grpc_health_v1.HealthCheckResponse_UNKNOWN; ; {
		if state := h.state(request.Service); state != sent {
			if err := stream.Send(&grpc_health_v1.HealthCheckResponse{Status: state}); err != nil {
				return err
			}
			sent = state
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}
