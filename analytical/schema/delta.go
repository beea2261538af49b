package schema

import "github.com/freshetdb/freshet/lake"

// DeltaSchema returns the layout as the schema of a Delta table.
func (l *Layout) DeltaSchema() lake.Type {
	return deltaType(&Field{Type: Type{Kind: Struct}, Fields: l.Fields})
}

func deltaType(f *Field) lake.Type {
	switch f.Type.Kind {
	case Boolean:
		return lake.Type{Kind: lake.Boolean}
	case BigInt:
		return lake.Type{Kind: lake.Long}
	case Decimal:
		return lake.Type{Kind: lake.Decimal, Precision: f.Type.Precision, Scale: f.Type.Scale}
	case Double:
		return lake.Type{Kind: lake.Double}
	case Date:
		return lake.Type{Kind: lake.Date}
	case Timestamp:
		return lake.Type{Kind: lake.Timestamp}
	case List:
		return lake.Type{Kind: lake.Array, Element: new(deltaType(f.Element))}
	case Struct:
		fields := make([]lake.Field, len(f.Fields))
		for i, field := range f.Fields {
			fields[i] = lake.Field{Name: field.Name, Type: deltaType(field)}
		}
		return lake.Type{Kind: lake.Struct, Fields: fields}
	default:
		return lake.Type{Kind: lake.String}
	}
}
