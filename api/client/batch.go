package client

import (
	"cmp"
	"context"
	"fmt"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

// Batch is a transaction: up to 100 operations on one container, each of which sees those before it.
// The zero value is empty. Its methods take IfMatch and PartitionKey.
type Batch[T any] struct {
	operations []*pb.Operation
	err        error
}

// Create adds an operation like [Container.Create].
func (b *Batch[T]) Create(value T, options ...Option) { b.put(pb.Operation_CREATE, value, options) }

// Upsert adds an operation like [Container.Upsert].
func (b *Batch[T]) Upsert(value T, options ...Option) { b.put(pb.Operation_UPSERT, value, options) }

// Replace adds an operation like [Container.Replace].
func (b *Batch[T]) Replace(value T, options ...Option) { b.put(pb.Operation_REPLACE, value, options) }

// Delete adds an operation like [Container.Delete].
func (b *Batch[T]) Delete(id string, options ...Option) {
	b.add(&pb.Operation{Kind: pb.Operation_DELETE, Id: id}, options)
}

// Read adds a read, which fails the batch if the document is missing or does not match IfMatch.
func (b *Batch[T]) Read(id string, options ...Option) {
	b.add(&pb.Operation{Kind: pb.Operation_READ, Id: id}, options)
}

func (b *Batch[T]) put(kind pb.Operation_Kind, value T, options []Option) {
	document, err := encodeCopy(value)
	b.err = cmp.Or(b.err, err)
	b.add(&pb.Operation{Kind: kind, Document: document}, options)
}

func (b *Batch[T]) add(operation *pb.Operation, options []Option) {
	s, err := settingsOf(options, optionIfMatch, optionPartitionKey)
	operation.PartitionKey, operation.IfMatch = s[optionPartitionKey], s[optionIfMatch]
	b.operations, b.err = append(b.operations, operation), cmp.Or(b.err, err)
}

// ItemError is the failure of one operation of a batch, or of one document of a load.
type ItemError struct {
	Index int // from 0
	Err   error
}

func (e *ItemError) Error() string { return fmt.Sprintf("item %d: %v", e.Index, e.Err) }

// Unwrap returns Err.
func (e *ItemError) Unwrap() error { return e.Err }

// Commit applies all the operations or none, and returns a result for each. If one of them made it fail, the error
// is an *ItemError. It takes ReturnDocument.
func (c *Container[T]) Commit(ctx context.Context, batch *Batch[T], options ...Option) ([]Result[T], error) {
	s, err := settingsOf(options, optionReturnDocument)
	if err = cmp.Or(batch.err, err); err != nil {
		return nil, err
	}
	request := &pb.BatchRequest{
		Database: c.database, Container: c.name, Operations: batch.operations, RequestId: &pb.RequestId{}, ReturnDocuments: s.has(optionReturnDocument),
	}
	answer, err := c.client.writeOnPipe(ctx, request.RequestId, &pb.Call{Request: &pb.Call_Batch{Batch: request}})
	if err != nil {
		return nil, err
	}
	results := make([]Result[T], len(batch.operations))
	for i, answered := range answer.GetBatch().GetResults() {
		if answered.Error != nil && answered.Error.Kind != pb.Error_ABORTED {
			return nil, &ItemError{Index: i, Err: errorFrom(answered.Error)}
		}
		var undecodable error
		results[i], undecodable = resultOf[T](answered)
		err = cmp.Or(err, undecodable)
	}
	return results, err
}
