package docstore

import (
	"fmt"
	"slices"

	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/internal/requests"
	"github.com/freshetdb/freshet/docstore/internal/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// The limits of a write.
const (
	MaxBatchOperations = 100
	MaxBatchBytes      = document.MaxBytes // of all the documents of an Atomic write
	MaxBulkOperations  = 10_000
	MaxBulkBytes       = 16 << 20 // of the command: the documents, and their ids and keys once more
)

// OperationKind says what an operation does. Its numbers are stored.
type OperationKind uint8

// The kinds of operation.
const (
	Create OperationKind = iota + 1
	Upsert
	Replace
	Delete
	Read
	Ensure // Create, but finding an identical document is success
	Patch  // its Body is a patch, as package patch reads it

	// refused stands in a command for an operation of a bulk write that was invalid.
	refused
)

func (k OperationKind) hasBody() bool { return k != Delete && k != Read }

// Operation is one step of a write.
type Operation struct {
	Kind    OperationKind
	ID      string       // needed unless the Body is a document; then it must be the body's
	Key     PartitionKey // needed where neither the Body nor the ID gives it; otherwise it must agree
	Body    []byte
	IfMatch string // an etag or *, for a document that exists
	// Invalid is why the caller could not read the operation. The write treats it as it does its own objections.
	Invalid error
}

// Mode says how the operations of a write depend on each other. Its numbers are stored.
type Mode uint8

// The modes. In each, an operation sees the ones before it.
const (
	Atomic       Mode = iota // one transaction; if an operation fails, all the others are fault.Aborted
	Independent              // each has its own transaction and result
	UntilFailure             // like Independent, but those after a failure are fault.Aborted
)

// RequestID lets a client send a write again and have it applied once, with the same results.
type RequestID = requests.ID

// Write is a list of operations on one container.
type Write struct {
	Mode       Mode
	Operations []Operation
	Request    RequestID // optional
	OmitBodies bool      // the results of writing operations have no Body
	// VoidedBy names a Record whose presence refuses the write. The node that accepts a write may not have applied
	// the revocation of its key yet, but the log has put the two in order.
	VoidedBy string
}

// OperationError is an invalid operation of an Atomic write.
type OperationError struct {
	Index, Count int
	Err          error
}

func (e *OperationError) Error() string {
	if e.Count == 1 {
		return e.Err.Error()
	}
	return fmt.Sprintf("operation %d of the batch: %v", e.Index+1, e.Err)
}

// Unwrap returns Err.
func (e *OperationError) Unwrap() error { return e.Err }

// Results returns what the write would have given, had the operation failed while it ran.
func (e *OperationError) Results() []Result {
	results := slices.Repeat([]Result{{Err: errAborted()}}, e.Count)
	results[e.Index].Err = e.Err
	return results
}

// WriteCommand validates and encodes a write. An invalid operation is an *OperationError here if the write is Atomic,
// and otherwise that operation's result.
func WriteCommand(c *Container, w Write) ([]byte, error) {
	what, maxOperations, maxBytes := "bulk write", MaxBulkOperations, MaxBulkBytes
	if w.Mode == Atomic {
		what, maxOperations, maxBytes = "batch", MaxBatchOperations, MaxBatchBytes
	}
	if n := len(w.Operations); n == 0 || n > maxOperations {
		return nil, fault.New(fault.Invalid, "a %s takes 1 to %d operations, not %d", what, maxOperations, n)
	}
	size, patches := 64, 0
	for i := range w.Operations {
		if size += min(len(w.Operations[i].Body), document.MaxBytes) + 128; w.Operations[i].Kind == Patch {
			patches++
		}
	}
	if patches > maxPatches {
		return nil, fault.New(fault.Invalid, "a %s takes at most %d patches, not %d", what, maxPatches, patches)
	}
	var omitBodies uint64
	if w.OmitBodies {
		omitBodies = 1
	}
	data := append(make([]byte, 0, min(size, maxBytes)), commandVersion, byte(kindWrite))
	data = wire.AppendUint(wire.AppendUint(wire.AppendUint(data, c.ID), uint64(w.Mode)), omitBodies)
	data = wire.AppendText(w.Request.Append(data), w.VoidedBy)

	bodies := 0
	for i := range w.Operations {
		// The body is minified into the command's spare room, a little beyond where it will end up.
		room := data[min(len(data)+8, cap(data)):cap(data)]
		op, err := c.prepare(&w.Operations[i], room)
		switch {
		case err == nil:
			data = wire.AppendText(wire.AppendUint(data, uint64(w.Operations[i].Kind)), op.JSON)
			data = wire.AppendText(wire.AppendText(data, op.Key), op.ID)
			data = wire.AppendInt(wire.AppendText(data, w.Operations[i].IfMatch), int64(op.TTL))
		case w.Mode != Atomic:
			f := fault.From(err)
			data = wire.AppendUint(wire.AppendUint(data, uint64(refused)), uint64(f.Kind))
			data = wire.AppendText(wire.AppendUint(data, uint64(f.Substatus)), f.Message)
		default:
			return nil, &OperationError{i, len(w.Operations), err}
		}
		if bodies += len(op.JSON); bodies > maxBytes || len(data) > MaxBulkBytes {
			return nil, fault.New(fault.TooLarge, "the documents of a %s may add up to %d MB; split it", what, maxBytes>>20)
		}
	}
	return data, nil
}

func (c *Container) prepare(op *Operation, buffer []byte) (document.Parsed, error) {
	const maxETagBytes = 256
	if op.Invalid != nil {
		return document.Parsed{}, op.Invalid
	}
	if op.Kind < Create || op.Kind > Patch {
		return document.Parsed{}, fault.New(fault.Invalid, "there is no operation of kind %d", op.Kind)
	}
	if len(op.IfMatch) > maxETagBytes {
		return document.Parsed{}, fault.New(fault.Invalid, "If-Match must be one etag, or *")
	}
	if !op.Kind.hasBody() {
		key, err := c.keyFor(op.Key, op.ID)
		return document.Parsed{ID: op.ID, Key: key}, err
	}
	if op.Kind == Patch {
		return c.preparePatch(op)
	}
	parsed, err := c.parse(buffer, op.Body)
	switch {
	case err != nil:
	case op.ID != "" && op.ID != parsed.ID:
		err = fault.New(fault.Invalid, "the document's id is %q, but the request names %.1100q; an id cannot change", parsed.ID, op.ID)
	case op.Key != "" && op.Key != parsed.Key:
		err = fault.New(fault.Invalid, "the request's partition key is %s, but the document's (%s) is %s",
			op.Key, c.Definition.Key, parsed.Key).WithSubstatus(fault.SubstatusKeyMismatch)
	default:
		return parsed, nil
	}
	return document.Parsed{}, err
}

// parse reads a document for this container.
func (c *Container) parse(buffer, body []byte) (document.Parsed, error) {
	parsed, err := document.Parse(buffer, body, c.Definition.Key)
	if parsed.BadTTL && c.Definition.DefaultTTL != document.Unset {
		err = fault.New(fault.Invalid, `the document's "ttl" must be -1 or a whole number of seconds from 1 to 2147483647; leave it out to use the container's default`)
	}
	return parsed, err
}

// keyFor returns the key of a document that a request names without a body.
func (c *Container) keyFor(given PartitionKey, id string) (PartitionKey, error) {
	if err := document.CheckID(id); err != nil || given != "" {
		return given, err
	}
	if key, ok := c.Definition.Key.KeyOfID(id); ok {
		return key, nil
	}
	return "", fault.New(fault.Invalid,
		`%s is partitioned by %s, so the request needs the document's partition key, as in the header x-ms-documentdb-partitionkey: ["value"]`, c, c.Definition.Key)
}
