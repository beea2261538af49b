package rest

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// partitionKey returns the header as JSON. Azure's Go SDK quotes strings as Go does, with escapes such as \U0001f600.
func (c *call) partitionKey() string {
	text := c.header(wire.HeaderPartitionKey)
	if !strings.Contains(text, `\`) || json.Valid([]byte(text)) {
		return text
	}
	var converted []byte
	for rest := text; ; {
		start := strings.IndexByte(rest, '"')
		if start < 0 {
			return string(converted) + rest
		}
		quoted, err := strconv.QuotedPrefix(rest[start:])
		value, _ := strconv.Unquote(quoted) // QuotedPrefix has validated it
		if err != nil || !utf8.ValidString(value) {
			return text
		}
		encoded, _ := json.Marshal(value) // a string always encodes
		converted, rest = append(append(converted, rest[:start]...), encoded...), rest[start+len(quoted):]
	}
}

// scopeText reads the headers that narrow a list, a query or the change feed to a part of the container.
func (c *call) scopeText() (api.ScopeText, error) {
	// A range's id may follow its container's _rid and a comma.
	id := c.header(wire.HeaderRangeID)
	if id != "" && id[strings.LastIndexByte(id, ',')+1:] != "0" {
		return api.ScopeText{}, fault.New(fault.Gone, `there is no partition key range %.80q: a container has the one range "0"`, id).
			WithSubstatus(fault.SubstatusRangeGone)
	}
	return api.ScopeText{Key: c.partitionKey(), Start: c.header(wire.HeaderStartEPK), End: c.header(wire.HeaderEndEPK)}, nil
}
