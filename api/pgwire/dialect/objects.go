package dialect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/query/catalog"
)

// sessionValue returns nil unless the word is one of those that stand for something without brackets.
func (t *translator) sessionValue(word *node) *node {
	switch word.Value() {
	case "current_user", "session_user", "current_role":
		return t.sessionText(word, catalog.User)
	case "current_catalog":
		return t.sessionText(word, catalog.Name)
	case "current_schema":
		return t.currentSchema(word)
	}
	return nil
}

func (t *translator) sessionText(at *node, value string) *node {
	t.Introspects = true
	return fill(at, "CAST($1 AS VARCHAR)", literal(at, value))
}

func (t *translator) namedSchemas(at *node) (schemas nodes) {
	for _, schema := range t.session.SearchPath() {
		if schema != AnySchema {
			schemas = append(schemas, literal(at, schema))
		}
	}
	return schemas
}

func (t *translator) currentSchema(at *node) *node {
	t.Introspects = true
	return fill(at, "CAST($1 AS VARCHAR)", append(t.namedSchemas(at), text(at, "NULL"))[0])
}

// relations is a subquery of all tables. Its columns have odd names, so that they hide none of the client's.
func (t *translator) relations(at *node) *node {
	visible := `list_contains(list_transform([$1], lambda s: lower(s)), lower(nspname))`
	if slices.Contains(t.session.SearchPath(), AnySchema) {
		visible += ` OR nspname <> 'information_schema' AND count(*) FILTER (nspname <> 'information_schema') OVER (PARTITION BY lower(relname)) = 1`
	}
	return fill(at, `(SELECT c.oid AS "oid#", `+visible+` AS "visible#", @quote_ident(nspname) || '.' || @quote_ident(relname) AS "full#",
		CASE WHEN "visible#" THEN @quote_ident(relname) ELSE "full#" END AS "name#"
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace)`,
		listOf(at, append(t.namedSchemas(at), literal(at, catalog.SystemSchema))))
}

// lookUp gives a column of relations for the table that a number or a name stands for.
func (t *translator) lookUp(at *node, column string, table *node) *node {
	t.Introspects = true
	return fill(at, `(SELECT min("`+column+`") FROM $2 WHERE lower(replace(CAST($1 AS VARCHAR), '"', ''))
		IN ("oid#"::VARCHAR, lower(replace("full#", '"', '')), lower(replace("name#", '"', ''))))`, table, t.relations(at))
}

// objectCast handles the types that are a number to compare and a name to read. A name becomes the number, and a
// number the name, unless a further cast says which is wanted. It returns nil for other casts.
func (t *translator) objectCast(value *node, target sqlType) *node {
	at, isName := target.spelled, value.textual || value.bare().Kind == String || value.bare().Kind == Parameter
	switch {
	case target.array:
	case value.relation != nil && (target.name == "oid" || strings.HasPrefix(target.name, "int")):
		return t.lookUp(at, "oid#", value.relation)
	case value.relation != nil:
		return t.lookUp(at, "name#", value.relation)
	case target.name == "regclass":
		column := "name#"
		if isName {
			column = "oid#"
		}
		result := t.lookUp(at, column, value)
		result.relation = value
		return result
	case target.name == "regtype" && isName:
		return fill(at, "@type_oid($1)", value)
	case target.name == "regtype":
		return fill(at, "@format_type($1, NULL)", value)
	case target.name == "regnamespace" && isName:
		return fill(at, `(SELECT "oid#" FROM (SELECT oid, nspname FROM pg_catalog.pg_namespace) AS "n#"("oid#", "name#") WHERE "name#" = trim($1, '"'))`, value)
	case target.name == "regnamespace":
		return fill(at, `(SELECT "name#" FROM (SELECT oid, nspname FROM pg_catalog.pg_namespace) AS "n#"("oid#", "name#") WHERE "oid#" = $1)`, value)
	}
	return nil
}

// nothing lists the functions that describe what does not exist here.
var nothing = setOf(`obj_description col_description shobj_description pg_get_expr pg_get_indexdef pg_get_constraintdef pg_get_triggerdef
	pg_get_ruledef pg_get_partkeydef pg_get_serial_sequence pg_get_statisticsobjdef pg_get_statisticsobjdef_columns pg_get_function_result
	pg_get_function_arguments pg_get_function_identity_arguments pg_get_functiondef pg_tablespace_location`)

// sessionCall returns nil unless the function asks about the session or the catalog.
func (t *translator) sessionCall(at *node, function string, arguments nodes) *node {
	first := arguments.at(0)
	switch {
	case nothing[function]:
		return fill(at, "CAST(NULL AS VARCHAR)")
	case strings.HasPrefix(function, "has_") && strings.HasSuffix(function, "_privilege") && len(arguments) > 1:
		return fill(at, "regexp_matches($1, 'select|usage|connect|execute', 'i')", arguments[len(arguments)-1])
	case function == "pg_table_is_visible" && len(arguments) == 1:
		return fill(at, `($1 IN (SELECT "oid#" FROM $2 WHERE "visible#"))`, first, t.relations(at))
	case strings.HasPrefix(function, "pg_") && strings.HasSuffix(function, "_is_visible"):
		return fill(at, "(1 = 1)") // a bare true could not stand in ORDER BY
	case function == "to_regclass" && len(arguments) == 1:
		return t.objectCast(first, sqlType{name: "regclass", spelled: at})
	case function == "pg_get_viewdef" && len(arguments) > 0:
		return fill(at, `(SELECT "text#" FROM (SELECT ev_class, ev_action FROM pg_catalog.pg_rewrite) AS "r#"("view#", "text#") WHERE "view#" = $1)`,
			t.lookUp(at, "oid#", first))
	case function == "version":
		return t.sessionText(at, "PostgreSQL "+catalog.Version+" (Freshet)")
	case function == "current_database":
		return t.sessionText(at, catalog.Name)
	case function == "current_user", function == "session_user", function == "pg_get_userbyid":
		return t.sessionText(at, catalog.User)
	case function == "current_schema":
		return t.currentSchema(at)
	case function == "current_schemas" && len(arguments) == 1:
		return fill(at, "list_concat(CASE WHEN $1 THEN ['pg_catalog'] END, [$2]::VARCHAR[])", first, listOf(at, t.namedSchemas(at)))
	case function == "pg_backend_pid":
		return fill(at, strconv.Itoa(int(t.session.ProcessID()))+"::INTEGER")
	case function == "current_setting" && len(arguments) > 0:
		return t.currentSetting(at, first.bare(), len(arguments) > 1)
	case function == "set_config" && len(arguments) == 3:
		local := nodes(arguments[2].parts).at(0)
		if first.Kind != String || arguments[1].Kind != String || !local.Is("true", "false") {
			return t.refuse(at, notSupported, "set_config takes constants here; use SET")
		}
		t.Changes = append(t.Changes, Change{Setting{first.Value(), arguments[1].Value()}, local.Is("true")})
		return t.sessionText(at, arguments[1].Value())
	}
	return nil
}

func (t *translator) currentSetting(at, name *node, mayBeMissing bool) *node {
	if name.Kind != String {
		return fill(at, `(SELECT "value#" FROM $2 AS "s#"("name#", "value#", "unit#", "about#") WHERE lower("name#") = lower($1))`, name, t.settingsTable(at))
	}
	for _, setting := range t.session.Settings() {
		if strings.EqualFold(setting.Name, name.Value()) {
			return t.sessionText(at, setting.Value)
		}
	}
	if !mayBeMissing {
		return t.refuse(name, undefinedObject, fmt.Sprintf("unrecognized configuration parameter %q", name.Value()))
	}
	return fill(at, "CAST(NULL AS VARCHAR)")
}
