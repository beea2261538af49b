package docstore

import (
	"encoding/json"
	"maps"

	"github.com/freshetdb/freshet/internal/fault"
)

// Record is a small named value that the store replicates for the layer above, such as a member's address.
type Record struct {
	Value   json.RawMessage `json:"value"`
	Version uint64          `json:"version"` // of the catalog, when it was set; 0 for a record that is not there
}

// Record returns the record of that name, or the zero Record.
func (v *View) Record(name string) Record { return v.catalog.Records[name] }

type setRecord struct {
	Name     string          `json:"name"`
	Value    json.RawMessage `json:"value,omitempty"`
	Replaces uint64          `json:"replaces"`
}

// SetRecordCommand sets a record, or removes it if value is nil. It fails with fault.PreconditionFailed unless the
// record is still the one that was read.
func SetRecordCommand(name string, read Record, value json.RawMessage) []byte {
	return encodeCommand(kindSetRecord, &setRecord{name, value, read.Version})
}

func (cmd *setRecord) apply(a *applier, _ *Outcome) error {
	if a.catalog.Records[cmd.Name].Version != cmd.Replaces {
		return fault.New(fault.PreconditionFailed, "the record %q has changed since it was read", cmd.Name)
	}
	a.changeCatalog(func(cat *catalog) {
		records := map[string]Record{}
		maps.Copy(records, cat.Records)
		if records[cmd.Name] = (Record{cmd.Value, cat.Version}); cmd.Value == nil {
			delete(records, cmd.Name)
		}
		cat.Records = records
	})
	return nil
}
