package rest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/fault"
)

// hybridRowVersion is the first byte of the binary batches that .NET sends.
const hybridRowVersion = 0x81

type batchOperation struct {
	OperationType string          `json:"operationType"`
	ID            string          `json:"id"`
	ResourceBody  json.RawMessage `json:"resourceBody"`
	IfMatch       string          `json:"ifMatch"`
	IfNoneMatch   string          `json:"ifNoneMatch"`
	PartitionKey  json.RawMessage `json:"partitionKey"`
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
	requested, err := c.batchOperations()
	if err != nil {
		return err
	}
	scope, err := c.scopeText()
	if err != nil {
		return err
	}
	results, err := s.service.WriteTo(c.context(), c.container(), func(container *docstore.Container) (docstore.Write, error) {
		write := docstore.Write{Mode: batchMode(c), OmitBodies: c.wantsMinimal(), Operations: make([]docstore.Operation, len(requested))}
		sharedKey, err := container.Definition.Key.ParseKey(scope.Key)
		if err != nil {
			return write, err
		}
		for i, operation := range requested {
			if write.Operations[i], err = operation.parse(container.Definition.Key, sharedKey); err != nil {
				write.Operations[i].Invalid = err
			}
		}
		return write, nil
	})
	if err != nil {
		return err
	}
	status, answers := http.StatusOK, make([]batchResult, len(results))
	for i, result := range results {
		if answers[i] = describeResult(result); result.Err != nil {
			status = http.StatusMultiStatus
		} else if result.Status == docstore.Found && requested[i].IfNoneMatch == answers[i].ETag {
			answers[i].StatusCode, answers[i].ResourceBody = http.StatusNotModified, nil
		}
	}
	return c.sendValue(status, answers)
}

// batchOperations leaves the bytes of each document as they are, for the store to judge.
func (c *call) batchOperations() (operations []batchOperation, err error) {
	body, err := c.body()
	if err != nil {
		return nil, err
	}
	if len(body) > 0 && body[0] == hybridRowVersion {
		return nil, fault.New(fault.Invalid, "Freshet does not read the binary HybridRow format in which the .NET SDK sends TransactionalBatch "+
			"and bulk requests: set AllowBulkExecution to false and write items one at a time, or send the batch as JSON")
	}
	if err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &operations); err != nil {
		return nil, fault.New(fault.Invalid, `a batch must be a JSON array such as [{"operationType":"Create","resourceBody":{"id":"1"}}]: %v`, err)
	}
	return operations, nil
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
	case "patch":
		operation.Kind, operation.Body = docstore.Patch, o.ResourceBody
	case "delete":
		operation.Kind = docstore.Delete
	case "read":
		operation.Kind = docstore.Read
	default:
		return operation, fault.New(fault.Invalid, "operationType is %.40q, but must be Create, Upsert, Replace, Patch, Delete or Read", o.OperationType)
	}
	if o.IfNoneMatch != "" && operation.Kind != docstore.Read && operation.Kind != docstore.Create {
		return operation, errIfNoneMatchOnWrite()
	}
	ownKey, err := spec.ParseKey(o.keyText())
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

// keyText returns the operation's key as a JSON array. Bulk requests send a string that holds one; in a batch, Node
// passes on whatever its caller gave.
func (o batchOperation) keyText() string {
	var text string
	switch given := string(o.PartitionKey); {
	case given == "" || given[0] == '[':
		return given
	case json.Unmarshal(o.PartitionKey, &text) == nil && (text == "" || text[0] == '[' && json.Valid([]byte(text))):
		return text
	default:
		return "[" + given + "]"
	}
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
