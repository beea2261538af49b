package system

import "context"

// Store is a collection of JSON documents, as one driver of one system sees it.
type Store interface {
	// Upsert returns once the document is durable. It does not keep the slice.
	Upsert(ctx context.Context, id string, document []byte) error
	// Read sees every write that was acknowledged before. It may use buffer for the document.
	Read(ctx context.Context, id string, buffer []byte) ([]byte, error)
}

// Editor is a Store of orders that can change a part of one.
type Editor interface {
	Store
	// SetReference returns once the order's new payment.reference is durable.
	SetReference(ctx context.Context, id, reference string) error
}

// Answer is the rows of a query, with each value as text.
type Answer [][]string
