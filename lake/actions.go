package lake

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// action is a line of a commit and a row of a checkpoint. One field is set.
type action struct {
	CommitInfo *commitInfoAction `json:"commitInfo,omitempty" parquet:"-"`
	Protocol   *protocolAction   `json:"protocol,omitempty" parquet:"protocol"`
	Metadata   *metadataAction   `json:"metaData,omitempty" parquet:"metaData"`
	Txn        *txnAction        `json:"txn,omitempty" parquet:"txn"`
	Remove     *removeAction     `json:"remove,omitempty" parquet:"remove"`
	Add        *addAction        `json:"add,omitempty" parquet:"add"`
	ChangeData *changeDataAction `json:"cdc,omitempty" parquet:"-"`
}

type commitInfoAction struct {
	Timestamp       int64             `json:"timestamp"`
	TimestampMicros int64             `json:"timestampMicros"`
	Operation       string            `json:"operation"`
	Parameters      map[string]string `json:"operationParameters"`
	Engine          string            `json:"engineInfo"`
	ID              string            `json:"txnId"` // makes the commit's bytes unlike any other's
}

type protocolAction struct {
	Reader         int32    `json:"minReaderVersion" parquet:"minReaderVersion"`
	Writer         int32    `json:"minWriterVersion" parquet:"minWriterVersion"`
	ReaderFeatures []string `json:"readerFeatures,omitempty" parquet:"readerFeatures,optional,list"`
	WriterFeatures []string `json:"writerFeatures,omitempty" parquet:"writerFeatures,optional,list"`
}

type metadataAction struct {
	ID               string            `json:"id" parquet:"id"`
	Name             *string           `json:"name,omitempty" parquet:"name"`
	Description      *string           `json:"description,omitempty" parquet:"description"`
	Format           fileFormat        `json:"format" parquet:"format"`
	Schema           string            `json:"schemaString" parquet:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns" parquet:"partitionColumns,list"`
	Configuration    map[string]string `json:"configuration" parquet:"configuration"`
	Created          int64             `json:"createdTime" parquet:"createdTime"`
}

type fileFormat struct {
	Provider string            `json:"provider" parquet:"provider"`
	Options  map[string]string `json:"options" parquet:"options"`
}

type txnAction struct {
	App     string `json:"appId" parquet:"appId"`
	Version int64  `json:"version" parquet:"version"`
}

type addAction struct {
	Path            string            `json:"path" parquet:"path"`
	PartitionValues map[string]string `json:"partitionValues" parquet:"partitionValues"`
	Size            int64             `json:"size" parquet:"size"`
	Modified        int64             `json:"modificationTime" parquet:"modificationTime"`
	DataChange      bool              `json:"dataChange" parquet:"dataChange"`
	Stats           string            `json:"stats" parquet:"stats"`
	Tags            map[string]string `json:"tags,omitempty" parquet:"tags,optional"`
	Vector          *descriptor       `json:"deletionVector,omitempty" parquet:"deletionVector"`
}

// removeAction has no statistics: they hold values of rows, which would outlive a purge.
type removeAction struct {
	Path            string            `json:"path" parquet:"path"`
	Deleted         int64             `json:"deletionTimestamp" parquet:"deletionTimestamp"`
	DataChange      bool              `json:"dataChange" parquet:"dataChange"`
	Extended        bool              `json:"extendedFileMetadata" parquet:"extendedFileMetadata"`
	PartitionValues map[string]string `json:"partitionValues" parquet:"partitionValues"`
	Size            int64             `json:"size" parquet:"size"`
	Vector          *descriptor       `json:"deletionVector,omitempty" parquet:"deletionVector"`
}

func encodeActions(actions []action) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	for _, a := range actions {
		if err := encoder.Encode(a); err != nil {
			return nil, err
		}
	}
	return buffer.Bytes(), nil
}

// ErrForeign says that a commit is not one of this package's.
var ErrForeign = errors.New("it does not begin with Freshet's commitInfo; no other program may write to the table")

// decodeCommit returns the actions of a commit. The first is its commitInfo.
func decodeCommit(content []byte) ([]action, error) {
	var actions []action
	for decoder := json.NewDecoder(bytes.NewReader(content)); ; {
		var a action
		if err := decoder.Decode(&a); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		actions = append(actions, a)
	}
	if len(actions) == 0 || actions[0].CommitInfo == nil || actions[0].CommitInfo.Engine != engineName {
		return nil, ErrForeign
	}
	return actions, nil
}
