package lake

import (
	"encoding/json"
	"fmt"
)

// Kind is the Delta name of a type, without its parameters.
type Kind string

// The kinds of type.
const (
	Boolean   Kind = "boolean"
	Long      Kind = "long"
	Double    Kind = "double"
	Decimal   Kind = "decimal"
	Date      Kind = "date"
	Timestamp Kind = "timestamp"
	String    Kind = "string"
	Struct    Kind = "struct"
	Array     Kind = "array"
)

// Type is a Delta type; a table's schema is a Struct. Its JSON form is Delta's schemaString.
// Every field and every array element may be null.
type Type struct {
	Kind             Kind
	Precision, Scale int     // of a Decimal
	Fields           []Field // of a Struct
	Element          *Type   // of an Array
}

// Field is a column, or a member of a struct.
type Field struct {
	Name string
	Type Type
}

const decimalFormat = "decimal(%d,%d)"

type fieldJSON struct {
	Name     string   `json:"name"`
	Type     any      `json:"type"`
	Nullable bool     `json:"nullable"`
	Metadata struct{} `json:"metadata"`
}

type nestedTypeJSON struct {
	Type         Kind        `json:"type"`
	Fields       []fieldJSON `json:"fields,omitzero"`
	ElementType  any         `json:"elementType,omitempty"`
	ContainsNull bool        `json:"containsNull,omitempty"`
}

// MarshalJSON writes t as Delta does.
func (t Type) MarshalJSON() ([]byte, error) { return json.Marshal(t.tree()) }

func (t Type) tree() any {
	switch t.Kind {
	case Struct:
		fields := make([]fieldJSON, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = fieldJSON{Name: f.Name, Type: f.Type.tree(), Nullable: true}
		}
		return nestedTypeJSON{Type: Struct, Fields: fields}
	case Array:
		return nestedTypeJSON{Type: Array, ElementType: t.Element.tree(), ContainsNull: true}
	case Decimal:
		return fmt.Sprintf(decimalFormat, t.Precision, t.Scale)
	default:
		return t.Kind
	}
}

// UnmarshalJSON reads a Delta type, and refuses the kinds that this package does not write.
func (t *Type) UnmarshalJSON(data []byte) error {
	var tree any
	err := json.Unmarshal(data, &tree)
	if err == nil {
		*t, err = typeFromTree(tree)
	}
	return err
}

func typeFromTree(tree any) (Type, error) {
	if name, ok := tree.(string); ok {
		return leafType(name)
	}
	object, _ := tree.(map[string]any)
	switch object["type"] {
	case string(Array):
		element, err := typeFromTree(object["elementType"])
		return Type{Kind: Array, Element: &element}, err
	case string(Struct):
		t := Type{Kind: Struct}
		fields, _ := object["fields"].([]any)
		for _, f := range fields {
			field, _ := f.(map[string]any)
			name, _ := field["name"].(string)
			fieldType, err := typeFromTree(field["type"])
			if err != nil {
				return Type{}, err
			}
			t.Fields = append(t.Fields, Field{Name: name, Type: fieldType})
		}
		return t, nil
	}
	return Type{}, fmt.Errorf("unsupported Delta type %v", object["type"])
}

func leafType(name string) (Type, error) {
	switch kind := Kind(name); kind {
	case Boolean, Long, Double, Date, Timestamp, String:
		return Type{Kind: kind}, nil
	}
	t := Type{Kind: Decimal}
	if _, err := fmt.Sscanf(name, decimalFormat, &t.Precision, &t.Scale); err != nil {
		return Type{}, fmt.Errorf("unsupported Delta type %q", name)
	}
	return t, nil
}
