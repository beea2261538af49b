package duckdb

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"
	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
)

// maxInferredAlone bounds the times that one statement is compiled.
const maxInferredAlone = 64

// quotedOrParameter is a rough reading of the text, which only decides what types are suggested.
var quotedOrParameter = regexp.MustCompile(`'[^']*'|"[^"]*"|--.*|/\*(?s:.*?)\*/|\?\d*|\$[\pL\pN_]+`)

// NeedsRows implements query.Describer.
func (s *statement) NeedsRows() bool { return s.checked.Pivots }

// Describe implements query.Describer. DuckDB knows a statement's columns only once its parameters have values, so
// this gives them samples, and starts a query for none of the rows.
func (s *statement) Describe(relations []*query.Relation) (*query.Description, error) {
	if err := s.defineViews(relations); err != nil {
		return nil, err
	}
	given := s.params
	var description *query.Description
	err := s.assuming(func() (err error) {
		description, err = s.describe(given)
		return err
	})
	return description, s.userFailure(err)
}

func (s *statement) describe(given query.Params) (*query.Description, error) {
	params, names, err := s.inspect(given)
	if err != nil {
		return nil, err
	}
	before, after := "SELECT * FROM (", "\n) LIMIT 0"
	if s.checked.Explain != "" {
		before, after, names = "EXPLAIN ", "", nil
	}
	// Some functions refuse a sample, and others give no type for a NULL.
	s.params = withSamples(given, params, sample)
	if err = s.start(before, after); err != nil && len(params) > 0 {
		s.params = withSamples(given, params, func(string) string { return "null" })
		err = s.start(before, after)
	}
	if err != nil {
		return nil, err
	}
	if len(names) != len(s.stream.names) {
		names = s.stream.names // in which a repeated name has a suffix
	}
	description := &query.Description{Params: params, Columns: make([]query.Column, len(names))}
	for i, name := range names {
		description.Columns[i] = query.Column{Name: s.columnName(name), Type: s.stream.types[i].name}
	}
	if conversion := s.stream.conversion(); conversion != "" {
		if err := s.start(conversion, after); err != nil {
			return nil, err
		}
	}
	description.Schema, err = s.stream.schema(description.Columns)
	return description, err
}

// inspect returns the parameters, and the columns' names if DuckDB knows them without the parameters' values.
func (s *statement) inspect(given query.Params) (params []query.Column, names []string, err error) {
	s.closeStream()
	prepared, err := s.prepare("", "")
	if err != nil {
		return nil, nil, err
	}
	defer api.DestroyPrepare(&prepared)
	for _, name := range s.checked.Parameters {
		sqlType := inferred(prepared, name)
		if declared := given[name]; declared != nil && declared.SQLType != "" {
			sqlType = declared.SQLType
		} else if sqlType == "" {
			sqlType = s.inferAlone(name)
		}
		params = append(params, query.Column{Name: name, Type: cmp.Or(sqlType, "VARCHAR")})
	}
	slices.SortFunc(params, func(a, b query.Column) int {
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), strings.Compare(a.Name, b.Name))
	})
	for i := range api.PreparedStatementColumnCount(prepared) {
		if api.PreparedStatementColumnType(prepared, i) == api.TypeInvalid {
			return params, nil, nil
		}
		names = append(names, api.PreparedStatementColumnName(prepared, i))
	}
	return params, names, nil
}

// inferAlone puts NULL for all other parameters, since DuckDB infers no more types after one that it cannot.
func (s *statement) inferAlone(name string) string {
	if count := len(s.checked.Parameters); count == 1 || count > maxInferredAlone || s.checked.Pivots {
		return ""
	}
	return s.typeAlone(name)
}

func (s *statement) typeAlone(name string) string {
	prepared, err := s.prepareAlone(name, "$"+guard.NumberedPrefix+name)
	if err != nil {
		return ""
	}
	defer api.DestroyPrepare(&prepared)
	return inferred(prepared, name)
}

// prepareAlone compiles the statement with an expression for one parameter, and NULL for the others.
func (s *statement) prepareAlone(name, expression string) (api.PreparedStatement, error) {
	marks := 0
	return s.session.prepare(s.ctx, quotedOrParameter.ReplaceAllStringFunc(s.checked.SQL, func(found string) string {
		if found == "?" {
			marks++
			found += strconv.Itoa(marks)
		}
		switch {
		case found[0] != '?' && found[0] != '$':
			return found
		case strings.EqualFold(strings.TrimPrefix(found[1:], guard.NumberedPrefix), name):
			return " " + expression + " "
		}
		return " NULL "
	}))
}

// inferred names a type that a parameter can be declared to have, or none. A decimal's size would round the value.
func inferred(prepared api.PreparedStatement, name string) string {
	index, found := paramIndex(prepared, name)
	if !found {
		return ""
	}
	logical := api.ParamLogicalType(prepared, index)
	if logical.Ptr == nil {
		return ""
	}
	t, lists := describeType(logical), ""
	for t.id == api.TypeList || t.id == api.TypeArray {
		t, lists = t.children[0], lists+"[]"
	}
	switch {
	case t.id == api.TypeDecimal:
		return "DECIMAL" + lists
	case t.name == "JSON" || t.name == leafNames[t.id] && t.id != api.TypeSQLNull && t.id != api.TypeVariant && t.id != api.TypeGeometry:
		return t.name + lists
	case lists != "":
		return "VARCHAR" + lists
	}
	return ""
}

func withSamples(given query.Params, params []query.Column, sampleOf func(sqlType string) string) query.Params {
	all := query.Params{}
	for _, param := range params {
		if all[param.Name] = given[param.Name]; given[param.Name] == nil || given[param.Name].Type() == fastjson.TypeNull {
			all[param.Name] = &query.Param{Value: fastjson.MustParse(sampleOf(param.Type)), SQLType: param.Type}
		}
	}
	return all
}

// sample is a value of a type, as JSON.
func sample(sqlType string) string {
	switch {
	case strings.HasSuffix(sqlType, "[]"):
		return "[]"
	case sqlType == "DATE" || strings.HasPrefix(sqlType, "TIMESTAMP"):
		return `"2000-01-01"`
	case strings.HasPrefix(sqlType, "TIME") || sqlType == "INTERVAL":
		return `"01:00:00"`
	case sqlType == "UUID":
		return `"00000000-0000-0000-0000-000000000000"`
	}
	return "1"
}
