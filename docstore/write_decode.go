package docstore

import (
	"errors"

	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/internal/requests"
	"github.com/freshetdb/freshet/docstore/internal/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// write is a decoded write command. Its slices point into the command.
type write struct {
	container  uint64
	mode       Mode
	omitBodies bool
	request    RequestID
	voidedBy   []byte
	steps      []step
}

// step is an operation and, once it has run, what came of it.
type step struct {
	kind                   OperationKind
	body, key, id, ifMatch []byte
	ttl                    document.TTL
	refusal                *fault.Error

	indexKey documentKey
	verdict  verdict
	version  entry // written, found or deleted
}

func (w *write) decode(data []byte) error {
	r := wire.NewReader(data)
	*w = write{
		container: r.Uint(), mode: Mode(r.Uint()), omitBodies: r.Uint() == 1,
		request: requests.ReadID(&r), voidedBy: r.Bytes(), steps: w.steps[:0],
	}
	for r.More() {
		s := step{kind: OperationKind(r.Uint())}
		if s.kind == refused {
			s.refusal = &fault.Error{Kind: fault.Kind(r.Uint()), Substatus: int(r.Uint()), Message: r.Text()}
		} else {
			s.body, s.key, s.id, s.ifMatch, s.ttl = r.Bytes(), r.Bytes(), r.Bytes(), r.Bytes(), document.TTL(r.Int())
			if s.kind < Create || s.kind > Patch || len(s.id) == 0 || len(s.key) == 0 {
				return errors.New("an operation is incomplete")
			}
			s.indexKey = makeDocumentKey(w.container, s.key, s.id)
		}
		w.steps = append(w.steps, s)
	}
	return r.Err()
}
