package rest

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/fault"
)

type batchOperation struct {
	OperationType string          `json:"operationType"`
	ID            string          `json:"id"`
	ResourceBody  json.RawMessage `json:"resourceBody"`
	IfMatch       string          `json:"ifMatch"`
	PartitionKey  string          `json:"partitionKey"`
}

type batchResult struct {
	StatusCode    int             `json:"statusCode"`
	SubStatusCode int             `json:"subStatusCode,omitempty"`
	RequestCharge int             `json:"requestCharge"`
	ETag          string          `json:"eTag,omitempty"`
	ResourceBody  json.RawMessage `json:"resourceBody,omitempty"`
	Message       string          `json:"message,omitempty"`
}

func (s *Server) batch(c *call) error {
	container, err := s.service.Target(c.context(), c.container())
	if err != nil {
		return err
	}
	var requested []batchOperation
	if err := c.decodeBody(&requested, `[{"operationType":"Create","resourceBody":{"id":"1"}}]`); err != nil {
		return err
	}
	sharedKey, err := container.Definition.Key.ParseKey(c.header(wire.HeaderPartitionKey))
	if err != nil {
		return err
	}
	write := docstore.Write{Mode: batchMode(c), OmitBodies: c.wantsMinimal(), Operations: make([]docstore.Operation, len(requested))}
	for i, operation := range requested {
		if write.Operations[i], err = operation.parse(container.Definition.Key, sharedKey); err != nil {
			failure := fault.From(err)
			return fault.New(failure.Kind, "operation %d: %s", i+1, failure.Message).WithSubstatus(failure.Substatus)
		}
	}
	results, err := s.service.Write(c.context(), container, write)
	if err != nil {
		return err
	}
	status, answers := http.StatusOK, make([]batchResult, len(results))
	for i, result := range results {
		if answers[i] = describeResult(result); result.Err != nil {
			status = http.StatusMultiStatus
		}
	}
	return c.sendValue(status, answers)
}

// batchMode makes a batch atomic unless it is told otherwise.
func batchMode(c *call) docstore.Mode {
	switch {
	case !strings.EqualFold(c.header(wire.HeaderBatchAtomic), "false"):
		return docstore.Atomic
	case c.flag(wire.HeaderBatchContinue):
		return docstore.Independent
	default:
		return docstore.UntilFailure
	}
}

func (o batchOperation) parse(spec document.KeySpec, sharedKey docstore.PartitionKey) (docstore.Operation, error) {
	operation := docstore.Operation{ID: o.ID, IfMatch: o.IfMatch, Key: sharedKey}
	switch strings.ToLower(o.OperationType) {
	case "create":
		operation.Kind, operation.Body = docstore.Create, o.ResourceBody
	case "upsert":
		operation.Kind, operation.Body = docstore.Upsert, o.ResourceBody
	case "replace":
		operation.Kind, operation.Body = docstore.Replace, o.ResourceBody
	case "delete":
		operation.Kind = docstore.Delete
	case "read":
		operation.Kind = docstore.Read
	default:
		return operation, fault.New(fault.Invalid, "operationType is %q, but must be Create, Upsert, Replace, Delete or Read", o.OperationType)
	}
	ownKey, err := spec.ParseKey(o.PartitionKey)
	if err != nil || ownKey == "" {
		return operation, err
	}
	if sharedKey != "" && ownKey != sharedKey {
		return operation, fault.New(fault.Invalid, "its partition key %s is not the batch's, %s", ownKey, sharedKey).
			WithSubstatus(fault.SubstatusKeyMismatch)
	}
	operation.Key = ownKey
	return operation, nil
}

func describeResult(result docstore.Result) batchResult {
	described := batchResult{RequestCharge: 1}
	if result.Err != nil {
		failure := fault.From(result.Err)
		described.StatusCode, _ = wire.StatusOf(failure.Kind)
		described.SubStatusCode, described.Message = failure.Substatus, failure.Message
		return described
	}
	if described.StatusCode = successStatus(result.Status); result.Status != docstore.Deleted {
		described.ETag = result.Document.ETag()
	}
	if result.Document.Body != nil {
		described.ResourceBody = result.Document.AppendJSON(nil)
	}
	return described
}
