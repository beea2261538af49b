package client

import (
	"cmp"
	"context"
	"encoding/json"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

// Patch is up to 10 changes to one document, made in order and all or none. Paths are JSON Pointers, such as
// /items/0/price. The zero value is empty.
type Patch struct {
	// Condition, such as "FROM c WHERE c.stock > 0", makes the patch fail with ErrPreconditionFailed unless it is true.
	Condition string

	operations []patchOperation
	err        error
}

type patchOperation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	From  string          `json:"from,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Set creates or overwrites a property, or overwrites an element of an array.
func (p *Patch) Set(path string, value any) *Patch { return p.withValue("set", path, value) }

// Add is like Set, but inserts into an array. The index - appends.
func (p *Patch) Add(path string, value any) *Patch { return p.withValue("add", path, value) }

// Replace is like Set, but fails unless there is a value already.
func (p *Patch) Replace(path string, value any) *Patch { return p.withValue("replace", path, value) }

// Increment adds a number of any type to the one at the path, or to 0 if there is none.
func (p *Patch) Increment(path string, number any) *Patch { return p.withValue("incr", path, number) }

// Remove removes a value, which must be there.
func (p *Patch) Remove(path string) *Patch { return p.with(patchOperation{Op: "remove", Path: path}) }

// Move removes a value and adds it elsewhere.
func (p *Patch) Move(from, to string) *Patch {
	return p.with(patchOperation{Op: "move", Path: to, From: from})
}

func (p *Patch) withValue(op, path string, value any) *Patch {
	text, err := encodeCopy(value)
	p.err = cmp.Or(p.err, err)
	return p.with(patchOperation{Op: op, Path: path, Value: text})
}

func (p *Patch) with(operation patchOperation) *Patch {
	p.operations = append(p.operations, operation)
	return p
}

func (p *Patch) operation(id string) (*pb.Operation, error) {
	body, err := encode(struct {
		Operations []patchOperation `json:"operations"`
		Condition  string           `json:"condition,omitempty"`
	}{p.operations, p.Condition})
	return &pb.Operation{Kind: pb.Operation_PATCH, Id: id, Document: body}, cmp.Or(p.err, err)
}

// Patch changes a part of a document, or fails with ErrNotFound. It is applied once, however often the client has to
// send it. It takes IfMatch, PartitionKey and ReturnDocument.
func (c *Container[T]) Patch(ctx context.Context, id string, patch *Patch, options ...Option) (Result[T], error) {
	operation, err := patch.operation(id)
	if err != nil {
		return Result[T]{}, err
	}
	return c.store(ctx, operation, options)
}

// Patch adds an operation like [Container.Patch].
func (b *Batch[T]) Patch(id string, patch *Patch, options ...Option) {
	operation, err := patch.operation(id)
	b.err = cmp.Or(b.err, err)
	b.add(operation, options)
}
