package catalog

import (
	"maps"
	"slices"

	"github.com/freshetdb/freshet/analytical/schema"
)

// reader adds the catalog's own objects to a Source, and numbers everything.
type reader struct{ Source }

type namespace struct {
	name string
	oid  int64
}

func (r *reader) namespaces() ([]namespace, error) {
	names, err := r.Schemas()
	all, taken := []namespace{{SystemSchema, systemOID}}, oids{}
	for _, name := range append([]string{InformationSchema}, names...) {
		all = append(all, namespace{name, taken.next(name)})
	}
	return all, err
}

func (r *reader) allTables() ([]Table, error) {
	var tables []Table
	for _, schemaName := range []string{SystemSchema, InformationSchema} {
		relations := relationsOf(schemaName)
		for _, name := range slices.Sorted(maps.Keys(relations)) {
			tables = append(tables, Table{Schema: schemaName, Name: name, View: schemaName == InformationSchema, Columns: relations[name].describe})
		}
	}
	users, err := r.Tables()
	tables, taken := append(tables, users...), oids{}
	for i, table := range tables {
		tables[i].oid = taken.next(table.Schema, table.Name)
	}
	return tables, err
}

func (r Relation) describe() ([]Column, error) {
	spellings := map[schema.Kind]string{schema.String: "VARCHAR", schema.BigInt: "BIGINT", schema.Boolean: "BOOLEAN", schema.Double: "DOUBLE", schema.List: "JSON"}
	var columns []Column
	for _, field := range r.Fields() {
		columns = append(columns, Column{field.Name, spellings[field.Type.Kind]})
	}
	return columns, nil
}

// perTable makes a relation with a row for each table, less those for which describe gives nil.
func perTable(list func(*reader) ([]Table, error), describe func(Table) row) func(*reader) ([]row, error) {
	return func(r *reader) (rows []row, err error) {
		tables, err := list(r)
		for _, table := range tables {
			if described := describe(table); described != nil {
				rows = append(rows, described)
			}
		}
		return rows, err
	}
}

func perColumn(list func(*reader) ([]Table, error), describe func(table Table, position int, column Column) row) func(*reader) ([]row, error) {
	return func(r *reader) (rows []row, err error) {
		tables, err := list(r)
		for _, table := range tables {
			columns, err := table.Columns()
			if err != nil {
				return nil, err
			}
			for i, column := range columns {
				rows = append(rows, describe(table, i+1, column))
			}
		}
		return rows, err
	}
}

func perNamespace(describe func(namespace) row) func(*reader) ([]row, error) {
	return func(r *reader) (rows []row, err error) {
		all, err := r.namespaces()
		for _, n := range all {
			rows = append(rows, describe(n))
		}
		return rows, err
	}
}

func constant(rows ...row) func(*reader) ([]row, error) {
	return func(*reader) ([]row, error) { return rows, nil }
}

func (t Table) when(view bool, described row) row {
	if t.View != view {
		return nil
	}
	return described
}
