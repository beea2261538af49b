package rpc

import (
	"context"

	"google.golang.org/grpc"

	"github.com/freshetdb/freshet/api/feed"
	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/changefeed"
)

func (h *handlers) Feed(request *pb.FeedRequest, stream grpc.ServerStreamingServer[pb.Changes]) error {
	ctx, cancel := h.whileServing(stream.Context())
	defer cancel(nil)
	wanted := wire.FeedRequest{
		From: request.Start, AllVersions: request.AllVersions, OmitPrevious: request.OmitPrevious,
		PartitionKey: request.PartitionKey, Follow: request.Follow, Group: request.Group,
	}
	return h.service.Feed(ctx, nameOf(request), wanted, func(batch *feed.Batch) error { return stream.Send(changesOf(batch)) })
}

// changesOf returns a message that shares the batch's documents.
func changesOf(batch *feed.Batch) *pb.Changes {
	message := &pb.Changes{Token: string(batch.Token), CaughtUp: batch.CaughtUp, Changes: make([]*pb.Change, len(batch.Changes))}
	changes := make([]pb.Change, len(batch.Changes))
	for i := range changes {
		from := &batch.Changes[i]
		changes[i] = pb.Change{
			Seq: from.Seq, Op: opOf(from.Op), Id: string(from.ID), PartitionKey: string(from.PartitionKey), TimeMicros: from.Time,
			Document: from.Document, Previous: from.Previous, Token: string(from.Token),
			TxnContinues: !from.TxnEnd, Snapshot: from.Snapshot, Expired: from.Expired, PurgedIdHash: from.IDHash,
		}
		message.Changes[i] = &changes[i]
	}
	return message
}

func opOf(op changefeed.Op) pb.Change_Op {
	switch op {
	case changefeed.OpCreate:
		return pb.Change_CREATE
	case changefeed.OpReplace:
		return pb.Change_REPLACE
	default:
		return pb.Change_DELETE
	}
}

func (h *handlers) Acknowledge(ctx context.Context, request *pb.AcknowledgeRequest) (*pb.Empty, error) {
	return &pb.Empty{}, h.service.Acknowledge(ctx, nameOf(request), request.Group, wire.Acknowledgement{Token: request.Token, Leave: request.Leave})
}

func (h *handlers) ListGroups(ctx context.Context, request *pb.ContainerRequest) (*pb.Groups, error) {
	groups, err := h.service.Groups(ctx, nameOf(request))
	list := &pb.Groups{}
	for _, group := range groups {
		list.Groups = append(list.Groups, &pb.Group{
			Name: group.Name, Members: int32(group.Members), Position: group.Position,
			LagChanges: group.LagChanges, LagSeconds: group.LagSeconds, OutOfRetention: group.OutOfRetention,
		})
	}
	return list, err
}

func (h *handlers) ResetGroup(ctx context.Context, request *pb.ResetGroupRequest) (*pb.Empty, error) {
	return &pb.Empty{}, h.service.ResetGroup(ctx, nameOf(request), request.Group, request.Start)
}

func (h *handlers) DeleteGroup(ctx context.Context, request *pb.DeleteGroupRequest) (*pb.Empty, error) {
	return &pb.Empty{}, h.service.DeleteGroup(ctx, nameOf(request), request.Group)
}
