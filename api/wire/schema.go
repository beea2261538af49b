package wire

// Schema is the answer to GET {container}/schema.
type Schema struct {
	Columns []SchemaColumn `json:"columns"` // parents before their children
}

// SchemaColumn describes one path of a container's documents.
type SchemaColumn struct {
	Path     string       `json:"path"`  // in documents: /items/[]/price
	Names    []string     `json:"names"` // in SQL: items, [], price
	Type     string       `json:"type"`
	Pinned   bool         `json:"pinned,omitempty"`
	Excluded bool         `json:"excluded,omitempty"`
	Misfits  int64        `json:"misfits,omitempty"` // values that do not fit the pin
	Notes    []SchemaNote `json:"notes,omitempty"`   // oldest first
}

// SchemaNote is a widening, a suffix or a collapse, with the change that caused it.
type SchemaNote struct {
	Kind     string `json:"kind"`
	Text     string `json:"text"`
	Seq      uint64 `json:"seq"`
	Document string `json:"document,omitempty"`
}

// SchemaAction is something that a user can do to a container's columns.
type SchemaAction string

// The actions.
const (
	ActionPin     SchemaAction = "pin"
	ActionUnpin   SchemaAction = "unpin"
	ActionExclude SchemaAction = "exclude"
	ActionInclude SchemaAction = "include"
	ActionInfer   SchemaAction = "infer"
)

// SchemaChange is the body of POST {container}/schema.
type SchemaChange struct {
	Action SchemaAction `json:"action"`
	Path   string       `json:"path,omitempty"`
	Type   string       `json:"type,omitempty"`
}
