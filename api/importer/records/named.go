package records

import "slices"

const (
	everyName = "*"
	// nameProperty keeps the name under which an object of records held each.
	nameProperty = "_key"
)

// namedElement reads a record that is a property's value, and adds the property's quoted name to it.
func (r *reader) namedElement(name []byte) error {
	if _, err := r.peek(); err != nil {
		return r.fail(err)
	}
	sink := r.sink
	defer func() { r.sink = sink }()
	r.found, r.sink = true, func(record *Record) error { return sink(withName(record, name)) }
	return r.element()
}

func withName(record *Record, name []byte) *Record {
	switch {
	case record.Problem != "":
		return record
	case record.Object.Get(nameProperty) != nil:
		return &Record{Line: record.Line, Source: record.Source, Problem: "the record has a property " + nameProperty + ", where its name would go"}
	case record.Object.Len() > 0:
		name = append(name, ',')
	}
	return new(Parser).Record(record.Line, slices.Concat([]byte(`{"`+nameProperty+`":`), name, record.Object.JSON[1:]))
}
