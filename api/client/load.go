package client

import (
	"context"
	"iter"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

const (
	loadPartBytes     = 1 << 20
	loadPartDocuments = 5000
)

// Loaded counts what became of the documents of a load.
type Loaded struct {
	Created, Replaced, Unchanged int
}

// Stored is how many documents, from the first on, are now stored.
func (l Loaded) Stored() int { return l.Created + l.Replaced + l.Unchanged }

// Load stores any number of documents, in order, and much faster than one by one. It is no transaction: it stops at
// the first document that fails, with an *ItemError, and those before it stay. A document that is stored already is
// skipped if it is identical, so a load can be run again; otherwise it is ErrConflict, unless Overwrite is given.
func (c *Container[T]) Load(ctx context.Context, values iter.Seq[T], options ...Option) (Loaded, error) {
	s, err := settingsOf(options, optionOverwrite)
	if err != nil {
		return Loaded{}, err
	}
	kind := pb.Operation_ENSURE
	if s.has(optionOverwrite) {
		kind = pb.Operation_UPSERT
	}
	var (
		loaded      Loaded
		part        []*pb.Operation
		size        int
		unencodable error
		previous    = make(chan error, 1)
	)
	previous <- nil
	// The next part is encoded while this one commits, but is sent only after it.
	flush := func() {
		if err = <-previous; err != nil || len(part) == 0 {
			previous <- err
			return
		}
		go func(part []*pb.Operation) { previous <- c.loadPart(ctx, part, &loaded) }(part)
		part, size = nil, 0
	}
	for value := range values {
		var document []byte
		if document, unencodable = encodeCopy(value); unencodable != nil {
			break
		}
		if size+len(document) > loadPartBytes || len(part) == loadPartDocuments {
			if flush(); err != nil {
				break
			}
		}
		part, size = append(part, &pb.Operation{Kind: kind, Document: document}), size+len(document)
	}
	flush()
	if err = <-previous; err == nil && unencodable != nil {
		err = &ItemError{Index: loaded.Stored(), Err: unencodable}
	}
	return loaded, err
}

// loadPart goes beside the pipe, where it would hold up small calls.
func (c *Container[T]) loadPart(ctx context.Context, part []*pb.Operation, loaded *Loaded) error {
	request := &pb.BatchRequest{Database: c.database, Container: c.name, Operations: part, RequestId: &pb.RequestId{}, Mode: pb.BatchRequest_UNTIL_FAILURE}
	var response *pb.BatchResponse
	err := c.client.write(ctx, request.RequestId, func(l *link) (err error) {
		response, err = method[pb.BatchRequest, pb.BatchResponse](pb.FreshetClient.Batch).on(ctx, l, request)
		return err
	})
	c.client.session.advance(response.GetSessionToken())
	for _, result := range response.GetResults() {
		switch {
		case result.Error != nil:
			return &ItemError{Index: loaded.Stored(), Err: errorFrom(result.Error)}
		case result.Status == pb.Result_CREATED:
			loaded.Created++
		case result.Status == pb.Result_REPLACED:
			loaded.Replaced++
		default:
			loaded.Unchanged++
		}
	}
	return err
}
