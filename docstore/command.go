package docstore

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/freshetdb/freshet/internal/fault"
)

const commandVersion = 1

// kind is the second byte of a command. The numbers are stored: append, never reorder.
type kind uint8

const (
	kindWrite kind = iota + 1
	kindInit
	kindCreateDatabase
	kindDropDatabase
	kindCreateContainer
	kindReplaceContainer
	kindDropContainer
	kindUndropContainer
	kindForgetContainer
	kindDirective
	kindExpire
	kindPurge
	kindFinishPurge
	kindSetRecord
	kindPurgeErased
	kindGroup
	kindDeleteKey
)

// command is a decoded command. One that returns an error must have changed nothing.
type command interface {
	apply(a *applier, outcome *Outcome) error
}

func (k kind) blank() command {
	switch k {
	case kindInit:
		return new(initialize)
	case kindCreateDatabase:
		return new(createDatabase)
	case kindDropDatabase:
		return new(dropDatabase)
	case kindCreateContainer:
		return new(createContainer)
	case kindReplaceContainer:
		return new(replaceContainer)
	case kindDropContainer:
		return new(dropContainer)
	case kindUndropContainer:
		return new(undropContainer)
	case kindForgetContainer:
		return new(forgetContainer)
	case kindDirective:
		return new(appendDirective)
	case kindExpire:
		return new(expire)
	case kindPurge:
		return new(startPurge)
	case kindFinishPurge:
		return new(finishPurge)
	case kindSetRecord:
		return new(setRecord)
	case kindPurgeErased:
		return new(purgeErased)
	case kindGroup:
		return new(changeGroup)
	case kindDeleteKey:
		return new(KeyDeletion)
	}
	return nil
}

// encodeCommand encodes every kind but a write, whose form is binary because it is frequent.
func encodeCommand(k kind, c command) []byte {
	return append([]byte{commandVersion, byte(k)}, marshal(c)...)
}

// errNewerCommand stops applying: skipping a command that other nodes understand would fork the state.
var errNewerCommand = errors.New("the log holds a command of a newer Freshet; upgrade this node")

// decodeCommand decodes a write into scratch, whose memory is reused.
func decodeCommand(data []byte, scratch *write) (c command, err error) {
	if len(data) < 2 {
		return nil, fault.New(fault.Invalid, "the command is empty")
	}
	k := kind(data[1])
	if data[0] != commandVersion {
		return nil, fmt.Errorf("%w (version %d)", errNewerCommand, data[0])
	}
	if k == kindWrite {
		c, err = scratch, scratch.decode(data[2:])
	} else if c = k.blank(); c != nil {
		err = json.Unmarshal(data[2:], c)
	} else {
		return nil, fmt.Errorf("%w (kind %d)", errNewerCommand, k)
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "the command is malformed: %v", err)
	}
	return c, nil
}

// Outcome is what Apply returns for a command.
type Outcome struct {
	// Err says why the command as a whole did nothing. The operations of a write fail in their Results.
	Err       error
	Results   []Result     // of a write, one for each operation
	Position  uint64       // of the container after a write, a directive or a purge
	Database  *Database    // made or dropped
	Container *Container   // made, replaced, dropped or brought back
	Purge     *Purge       // started
	Rest      *KeyDeletion // the next step, if there is one
}

// FirstError returns Err, or else the error of the first operation that failed by its own fault, or nil.
func (o *Outcome) FirstError() error {
	if o.Err != nil {
		return o.Err
	}
	for i := range o.Results {
		if err := o.Results[i].Err; err != nil && !errors.Is(err, fault.Aborted) {
			return err
		}
	}
	return nil
}
