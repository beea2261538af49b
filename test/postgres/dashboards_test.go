package postgres

import "testing"

// The statements in this file have the forms that the tools' PostgreSQL sources send.

func TestGrafana(t *testing.T) {
	c := connect(t, start(t).address())
	const onPath = `quote_ident(table_schema) IN (SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
		FROM generate_series(array_lower(string_to_array(current_setting('search_path'),','),1), array_upper(string_to_array(current_setting('search_path'),','),1)) as i,
		string_to_array(current_setting('search_path'),',') s)`
	c.want(";", "")
	c.want("SELECT current_setting('server_version_num')::int/100 as version", "1600")
	c.want("SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'", "")
	c.want(`SET search_path = shop; SELECT CASE WHEN `+onPath+` THEN quote_ident(table_name) ELSE quote_ident(table_schema) || '.' || quote_ident(table_name) END AS "table"
		FROM information_schema.tables WHERE quote_ident(table_schema) NOT IN ('information_schema', 'pg_catalog', '_timescaledb_cache')
		ORDER BY CASE WHEN `+onPath+` THEN 0 ELSE 1 END, 1`, "orders; hr.people")
	c.want(`SELECT quote_ident(column_name) AS "column", data_type AS "type" FROM information_schema.columns WHERE
		CASE WHEN array_length(parse_ident('hr.people'),1) = 2
		THEN quote_ident(table_schema) = (parse_ident('hr.people'))[1] AND quote_ident(table_name) = (parse_ident('hr.people'))[2]
		ELSE quote_ident(table_name) = 'hr.people' AND `+onPath+` END ORDER BY ordinal_position`, "id|text; name|text; _ts|timestamp with time zone")
	c.want(`SELECT floor(extract(epoch from placed)/300)*300 AS "time", avg(qty) AS value FROM orders
		WHERE placed BETWEEN '2024-01-31T00:00:00Z' AND '2024-02-02T00:00:00.5Z' GROUP BY 1 ORDER BY 1`, "1706743800|3; 1706774400|1")
	c.want(`SELECT floor((qty)/2)*2 AS "time", extract(epoch from placed) as "at" FROM orders WHERE id = 'c'`, "-4|1706774640.000000")
}

func TestMetabase(t *testing.T) {
	c := connect(t, start(t).address())
	c.want("SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; SET SESSION TIMEZONE TO 'UTC'; show timezone;", "UTC")
	c.want("SELECT nspname, typname FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.oid IN (SELECT DISTINCT enumtypid FROM pg_enum e)", "")
	c.want(`SELECT "n"."nspname" AS "schema", "c"."relname" AS "name", CASE "c"."relkind" WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' ELSE NULL END AS "type",
		"d"."description" AS "description", NULLIF("stat"."n_live_tup", 0) AS "estimated_row_count"
		FROM "pg_catalog"."pg_class" AS "c" INNER JOIN "pg_catalog"."pg_namespace" AS "n" ON "c"."relnamespace" = "n"."oid"
		LEFT JOIN "pg_catalog"."pg_description" AS "d" ON ("c"."oid" = "d"."objoid") AND ("d"."objsubid" = 0) AND ("d"."classoid" = 'pg_class'::regclass)
		LEFT JOIN "pg_stat_user_tables" AS "stat" ON ("n"."nspname" = "stat"."schemaname") AND ("c"."relname" = "stat"."relname")
		WHERE ("n"."nspname" !~ '^pg_') AND ("n"."nspname" <> 'information_schema') AND c.relkind in ('r', 'p', 'v', 'f', 'm')
		ORDER BY "type" ASC, "schema" ASC, "name" ASC`, "hr|people|TABLE|NULL|NULL; shop|orders|TABLE|NULL|NULL")
	c.want(`with table_privileges as (select NULL as role, t.schemaname as schema, t.objectname as table,
		pg_catalog.has_any_column_privilege(current_user, '"' || t.schemaname || '"."' || t.objectname || '"', 'select') as select,
		pg_catalog.has_table_privilege(current_user, '"' || t.schemaname || '"."' || t.objectname || '"', 'delete') as delete
		from (select schemaname, tablename as objectname from pg_catalog.pg_tables union select schemaname, viewname from pg_catalog.pg_views
		union select schemaname, matviewname from pg_catalog.pg_matviews) t
		where t.schemaname !~ '^pg_' and pg_catalog.has_schema_privilege(current_user, t.schemaname, 'usage'))
		select t.* from table_privileges t order by 2`, "NULL|hr|people|t|f; NULL|shop|orders|t|f")
	c.want(`SELECT "c"."column_name" AS "name", CASE WHEN "c"."udt_schema" IN ('public', 'pg_catalog') THEN FORMAT('%s', "c"."udt_name")
		ELSE FORMAT('"%s"."%s"', "c"."udt_schema", "c"."udt_name") END AS "database-type", "c"."ordinal_position" - 1 AS "database-position",
		"pk"."column_name" IS NOT NULL AS "pk?",
		COL_DESCRIPTION(CAST(CAST(FORMAT('%I.%I', CAST("c"."table_schema" AS TEXT), CAST("c"."table_name" AS TEXT)) AS REGCLASS) AS OID), "c"."ordinal_position") AS "field-comment",
		(("column_default" IS NOT NULL) AND ("column_default" LIKE '%nextval(%')) OR ("is_identity" <> 'NO') OR "is_generated" = 'ALWAYS' AS "generated"
		FROM "information_schema"."columns" AS "c" LEFT JOIN (SELECT "tc"."table_name", "kc"."column_name" FROM "information_schema"."table_constraints" AS "tc"
		INNER JOIN "information_schema"."key_column_usage" AS "kc" ON "tc"."constraint_name" = "kc"."constraint_name" WHERE "tc"."constraint_type" = 'PRIMARY KEY') AS "pk"
		ON ("c"."table_name" = "pk"."table_name") AND ("c"."column_name" = "pk"."column_name")
		WHERE c.table_schema !~ '^information_schema|catalog_history|pg_' AND ("c"."table_schema" IN ('hr'))
		UNION ALL SELECT "pa"."attname", FORMAT('%s', "pt"."typname"), "pa"."attnum" - 1, FALSE, COL_DESCRIPTION("pc"."oid", "pa"."attnum"), FALSE
		FROM "pg_catalog"."pg_class" AS "pc" INNER JOIN "pg_catalog"."pg_attribute" AS "pa" ON "pa"."attrelid" = "pc"."oid"
		INNER JOIN "pg_catalog"."pg_type" AS "pt" ON "pt"."oid" = "pa"."atttypid" WHERE "pc"."relkind" = 'm' ORDER BY "database-position" ASC`,
		"id|text|0|f|NULL|f; name|text|1|f|NULL|f; _ts|timestamptz|2|f|NULL|f")
	c.want(`SELECT "fk_column"."attname" FROM "pg_constraint" AS "c" INNER JOIN "pg_attribute" AS "fk_column" ON "c"."conrelid" = "fk_column"."attrelid"
		WHERE ("c"."contype" = 'f'::char) AND ("fk_column"."attnum" = ANY(c.conkey))`, "")
	c.want(`SELECT TRIM(BOTH '"' FROM PG_CATALOG.PG_GET_INDEXDEF("tmp"."ci_oid", "tmp"."pos", FALSE)) AS "field-name"
		FROM (SELECT "i"."indexrelid" AS "ci_oid", (INFORMATION_SCHEMA._PG_EXPANDARRAY("i"."indkey"))."n" AS "pos" FROM "pg_catalog"."pg_index" AS "i"
		WHERE PG_CATALOG.PG_GET_EXPR("i"."indpred", "i"."indrelid") IS NULL) AS "tmp" WHERE "tmp"."pos" = 1`, "")
	c.want(`SELECT TRUE AS "_" FROM "shop"."orders" WHERE 1 <> 1 LIMIT 0`, "")
	c.want(`-- Metabase:: userID: 1 queryType: MBQL
		SELECT DATE_TRUNC('month', "shop"."orders"."placed") AS "placed", COUNT(*) AS "count",
		CAST(SUM("shop"."orders"."qty") AS DOUBLE PRECISION) / NULLIF(CAST(COUNT(*) AS DOUBLE PRECISION), 0.0) AS "mean"
		FROM "shop"."orders" WHERE "shop"."orders"."placed" < DATE_TRUNC('day', (NOW() + INTERVAL '-1 day'))
		GROUP BY DATE_TRUNC('month', "shop"."orders"."placed") ORDER BY DATE_TRUNC('month', "shop"."orders"."placed") ASC`,
		"2024-01-01 00:00:00+00|1|3; 2024-02-01 00:00:00+00|2|1")
	c.want(`SELECT ("shop"."orders"."address"#>> array['geo', 'lat']::text[])::decimal AS "lat", SUBSTRING("shop"."orders"."id", 1, 1234) AS "substring1",
		CAST(extract(dow from "shop"."orders"."day") AS integer) + 1, CAST((DATE_TRUNC('week', ("shop"."orders"."placed" + INTERVAL '1 day')) + INTERVAL '-1 day') AS date)
		FROM "shop"."orders" WHERE LOWER("shop"."orders"."id") LIKE 'a%' LIMIT 2000`, "59.9139|a|1|2024-01-28")
}
