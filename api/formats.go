package api

import "encoding/json"

// RefuseNewerRecord returns an error if one of the store's named records has a format that this version does not know.
func RefuseNewerRecord(name string, value json.RawMessage) error {
	switch name {
	case clusterRecord:
		var info clusterInfo
		_ = json.Unmarshal(value, &info) // a newer record may differ in all but its number
		return CheckFormat(info.Format, Format)
	case definitionsRecord:
		var stored storedDefinitions
		_ = json.Unmarshal(value, &stored)
		return stored.checkVersion()
	}
	return nil
}
