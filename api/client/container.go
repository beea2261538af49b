package client

import (
	"context"
	"iter"
	"time"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

const listPageDocuments = 1000

// Container reads and writes the documents of one container as values of T, which must have the JSON property "id".
// A T that has the properties "_etag" or "_ts" receives them.
type Container[T any] struct {
	client         *Client
	database, name string
}

// ContainerOf names a container. It sends nothing, and the container need not exist yet.
func ContainerOf[T any](c *Client, database, container string) *Container[T] {
	return &Container[T]{client: c, database: database, name: container}
}

// Document is one version of a document.
type Document[T any] struct {
	Value T
	ETag  string
}

// Result is what came of a write, or of an operation of a batch.
type Result[T any] struct {
	Value   T      // only of a read, or with ReturnDocument
	ETag    string // empty after a delete
	Created bool   // there was no such document before
}

func resultOf[T any](answer *pb.Result) (result Result[T], err error) {
	result.ETag, result.Created = answer.GetEtag(), answer.GetStatus() == pb.Result_CREATED
	err = decode(answer.GetDocument(), &result.Value)
	return result, err
}

func documentOf[T any](answer *pb.Result) (Document[T], error) {
	result, err := resultOf[T](answer)
	return Document[T]{Value: result.Value, ETag: result.ETag}, err
}

// Read returns a document, or ErrNotFound. It takes PartitionKey and WithConsistency.
func (c *Container[T]) Read(ctx context.Context, id string, options ...Option) (Document[T], error) {
	s, err := settingsOf(options, optionPartitionKey, optionConsistency)
	if err != nil {
		return Document[T]{}, err
	}
	call := &pb.Call{Request: &pb.Call_Read{Read: &pb.ReadRequest{
		Database: c.database, Container: c.name, Id: id, PartitionKey: s[optionPartitionKey],
		Consistency: c.client.consistency(Consistency(s[optionConsistency])),
	}}}
	var answer *pb.Answer
	err = c.client.retry(ctx, harmless, func(l *link, _ time.Duration) (err error) {
		answer, err = l.pipe.do(ctx, call)
		return err
	})
	if err != nil {
		return Document[T]{}, err
	}
	return documentOf[T](answer.GetResult())
}

// Create stores a new document, or fails with ErrConflict. It takes PartitionKey and ReturnDocument.
func (c *Container[T]) Create(ctx context.Context, value T, options ...Option) (Result[T], error) {
	return c.put(ctx, pb.Operation_CREATE, value, options)
}

// Upsert creates or replaces a document. It takes IfMatch, PartitionKey and ReturnDocument.
func (c *Container[T]) Upsert(ctx context.Context, value T, options ...Option) (Result[T], error) {
	return c.put(ctx, pb.Operation_UPSERT, value, options)
}

// Replace overwrites a document, or fails with ErrNotFound. It takes IfMatch, PartitionKey and ReturnDocument.
func (c *Container[T]) Replace(ctx context.Context, value T, options ...Option) (Result[T], error) {
	return c.put(ctx, pb.Operation_REPLACE, value, options)
}

// Delete removes a document, or fails with ErrNotFound. It takes IfMatch and PartitionKey.
func (c *Container[T]) Delete(ctx context.Context, id string, options ...Option) error {
	s, err := settingsOf(options, optionIfMatch, optionPartitionKey)
	if err == nil {
		_, err = c.write(ctx, &pb.Operation{Kind: pb.Operation_DELETE, Id: id}, &s)
	}
	return err
}

func (c *Container[T]) put(ctx context.Context, kind pb.Operation_Kind, value T, options []Option) (Result[T], error) {
	document, err := encode(value)
	if err != nil {
		return Result[T]{}, err
	}
	return c.store(ctx, &pb.Operation{Kind: kind, Document: document}, options)
}

// store sends an operation that leads to a new version.
func (c *Container[T]) store(ctx context.Context, operation *pb.Operation, options []Option) (Result[T], error) {
	s, err := settingsOf(options, optionIfMatch, optionPartitionKey, optionReturnDocument)
	if err != nil {
		return Result[T]{}, err
	}
	answer, err := c.write(ctx, operation, &s)
	if err != nil {
		return Result[T]{}, err
	}
	return resultOf[T](answer.GetResult())
}

func (c *Container[T]) write(ctx context.Context, operation *pb.Operation, s *settings) (*pb.Answer, error) {
	operation.PartitionKey, operation.IfMatch = s[optionPartitionKey], s[optionIfMatch]
	request := &pb.WriteRequest{
		Database: c.database, Container: c.name, Operation: operation, RequestId: &pb.RequestId{}, ReturnDocument: s.has(optionReturnDocument),
	}
	return c.client.writeOnPipe(ctx, request.RequestId, &pb.Call{Request: &pb.Call_Write{Write: request}})
}

func (c *Client) writeOnPipe(ctx context.Context, id *pb.RequestId, call *pb.Call) (answer *pb.Answer, err error) {
	err = c.write(ctx, id, func(l *link) (err error) {
		answer, err = l.pipe.do(ctx, call)
		return err
	})
	return answer, err
}

// List yields the documents in the order of their keys: each that exists throughout, once. It takes WithConsistency,
// and PartitionKey with a whole key or its first levels. It ends after an error, unless that is one of decoding.
func (c *Container[T]) List(ctx context.Context, options ...Option) iter.Seq2[Document[T], error] {
	return func(yield func(Document[T], error) bool) {
		s, err := settingsOf(options, optionPartitionKey, optionConsistency)
		request := &pb.ListRequest{Database: c.database, Container: c.name, PartitionKey: s[optionPartitionKey], Limit: listPageDocuments}
		for err == nil {
			request.Consistency = c.client.consistency(Consistency(s[optionConsistency]))
			var page *pb.Page
			if page, err = unary(ctx, c.client, harmless, pb.FreshetClient.List, request); err != nil {
				break
			}
			c.client.session.advance(page.SessionToken)
			for _, found := range page.Documents {
				if !yield(documentOf[T](found)) {
					return
				}
			}
			if request.Continuation = page.Continuation; page.Continuation == "" {
				return
			}
		}
		yield(Document[T]{}, err)
	}
}
