package catalog

func informationRelations() map[string]Relation {
	const table, constraint = "table_catalog=freshet table_schema table_name ", "constraint_catalog constraint_schema constraint_name "
	users := (*reader).Tables
	return map[string]Relation{
		"schemata": {"catalog_name=freshet schema_name schema_owner=freshet default_character_set_catalog default_character_set_schema " +
			"default_character_set_name sql_path", perNamespace(func(n namespace) row { return row{"schema_name": n.name} })},
		"tables": {table + "table_type self_referencing_column_name reference_generation user_defined_type_catalog user_defined_type_schema " +
			"user_defined_type_name is_insertable_into=NO is_typed=NO commit_action", perTable(users, func(t Table) row {
			if t.View {
				return t.named(row{"table_type": "VIEW"})
			}
			return t.named(row{"table_type": "BASE TABLE"})
		})},
		"views": {table + "view_definition check_option=NONE is_updatable=NO is_insertable_into=NO", perTable(users, func(t Table) row {
			return t.when(true, t.named(row{"view_definition": t.Definition}))
		})},
		"columns": {table + `column_name ordinal_position:n column_default is_nullable=YES data_type character_maximum_length:n
			character_octet_length:n numeric_precision:n numeric_precision_radix:n numeric_scale:n datetime_precision:n interval_type
			interval_precision:n character_set_catalog character_set_schema character_set_name collation_catalog collation_schema collation_name
			domain_catalog domain_schema domain_name udt_catalog=freshet udt_schema=pg_catalog udt_name dtd_identifier is_self_referencing=NO
			is_identity=NO identity_generation identity_start identity_increment is_generated=NEVER generation_expression is_updatable=NO
			engine_type`, perColumn(users, informationColumn)},
		"table_privileges": {"grantor=freshet grantee=freshet " + table + "privilege_type=SELECT is_grantable=NO with_hierarchy=YES",
			perTable(users, func(t Table) row { return t.named(row{}) })},
		"character_sets": {"character_set_catalog character_set_schema character_set_name=UTF8", constant(row{})},

		"table_constraints":       {columns: constraint + table + "constraint_type is_deferrable initially_deferred enforced"},
		"key_column_usage":        {columns: constraint + table + "column_name ordinal_position:n position_in_unique_constraint:n"},
		"constraint_column_usage": {columns: table + "column_name " + constraint},
		"check_constraints":       {columns: constraint + "check_clause"},
		"referential_constraints": {columns: constraint + "unique_constraint_catalog unique_constraint_schema unique_constraint_name match_option update_rule delete_rule"},
		"routines":                {columns: "specific_catalog specific_schema specific_name routine_catalog routine_schema routine_name routine_type data_type routine_definition"},
		"sequences":               {columns: "sequence_catalog sequence_schema sequence_name data_type"},
		"triggers":                {columns: "trigger_catalog trigger_schema trigger_name event_manipulation event_object_schema event_object_table action_statement"},
	}
}

func (t Table) named(described row) row {
	described["table_schema"], described["table_name"] = t.Schema, t.Name
	return described
}

func informationColumn(table Table, position int, column Column) row {
	t, modifier := TypeOf(column.Type)
	described := row{"column_name": column.Name, "ordinal_position": position, "data_type": t.Spelled, "udt_name": t.Name, "engine_type": column.Type}
	numeric := func(precision any, radix int, scale any) {
		described["numeric_precision"], described["numeric_precision_radix"], described["numeric_scale"] = precision, radix, scale
	}
	switch t.Name {
	case "int2", "int4", "int8":
		numeric(8*t.Size, 2, 0)
	case "float4":
		numeric(24, 2, nil)
	case "float8":
		numeric(53, 2, nil)
	case "numeric":
		if numeric(nil, 10, nil); modifier != NoModifier {
			numeric((modifier-4)>>16, 10, (modifier-4)&0xffff)
		}
	case "date":
		described["datetime_precision"] = 0
	case "time", "timestamp", "timestamptz", "interval":
		described["datetime_precision"] = 6
	}
	return table.named(described)
}
