-- No macro has overloads: the engine picks a wrong one where an argument holds an aggregate.

-- A HUGEINT is a numeric to PostgreSQL, so dividing it keeps the fraction.
CREATE MACRO @fraction(x) AS replace_type(x, NULL::HUGEINT, NULL::DOUBLE);

-- The sum of narrow integers is a bigint, which divides as an integer.
CREATE MACRO @total(total, item) AS cast_to_type(total, coalesce(replace_type(total, NULL::HUGEINT, NULL::BIGINT), replace_type(item, NULL::BIGINT, NULL::HUGEINT)));

-- A cast to numeric keeps a decimal as it is, and takes from a double the 15 digits that it is sure of.
CREATE MACRO @widened(x) AS replace_type(replace_type(replace_type(replace_type(x,
  NULL, NULL::HUGEINT), NULL::SMALLINT, NULL::HUGEINT), NULL::INTEGER, NULL::HUGEINT), NULL::BIGINT, NULL::HUGEINT);
CREATE MACRO @as_numeric(x) AS replace_type(replace_type(replace_type(replace_type(@widened(x),
  NULL::FLOAT, NULL::DOUBLE), NULL::JSON, NULL::DOUBLE), NULL::VARCHAR, NULL::DOUBLE), NULL::DOUBLE, NULL::DECIMAL(38,18));
CREATE MACRO @digits(x) AS CASE typeof(x) WHEN 'FLOAT' THEN printf('%.6g', x::DOUBLE) WHEN 'DOUBLE' THEN printf('%.15g', x::DOUBLE) ELSE x::VARCHAR END;
CREATE MACRO @checked(digits) AS CASE
  WHEN regexp_matches(digits, '\.\d{18}0*[1-9]') OR digits ILIKE '%e-%' AND digits::DECIMAL(38,18)::VARCHAR::DOUBLE <> digits::DOUBLE
  THEN error('a numeric holds 18 decimal places here, and ' || digits || ' has more; round it, or cast it to numeric(p,s) or float8')
  ELSE digits END;
CREATE MACRO @converted(x, digits) AS CASE WHEN typeof(x) IN ('FLOAT', 'DOUBLE', 'VARCHAR', 'JSON') THEN cast_to_type(digits, @as_numeric(x)) ELSE @as_numeric(x) END;
CREATE MACRO @decimal_digits(x) AS @converted(x, @digits(x));
CREATE MACRO @numeric(x) AS @converted(x, list_transform([@digits(x)], lambda d: @checked(d))[1]);

-- A double rounds to even, and a numeric away from zero.
CREATE MACRO @round_even(x) AS CASE WHEN typeof(x) IN ('FLOAT', 'DOUBLE') AND abs(x::DOUBLE) % 2 = 0.5 THEN trunc(@widened(x)) ELSE round(@widened(x)) END;
CREATE MACRO @round_numeric(x) AS round(@widened(x));

-- Adding a multiple of zero keeps a NULL, which greatest would drop.
CREATE MACRO @substring_for(s, start, count) AS CASE WHEN count::BIGINT < 0 THEN error('negative substring length not allowed')
  ELSE substring(s, greatest(start::BIGINT, 1) + 0 * start::BIGINT, greatest(count::BIGINT + least(start::BIGINT - 1, 0), 0) + 0 * count::BIGINT) END;
CREATE MACRO @matched(s, pattern) AS CASE WHEN NOT regexp_matches(s, pattern) THEN NULL
  WHEN contains(regexp_replace(pattern, '\\.|\[[^\]]*\]|\(\?', '', 'g'), '(') THEN regexp_extract(s, pattern, 1) ELSE regexp_extract(s, pattern) END;
CREATE MACRO @substring_from(s, start) AS CASE WHEN typeof(start) = 'VARCHAR' THEN @matched(s, '(?s)' || start::VARCHAR)
  ELSE substring(s, greatest(TRY_CAST(start AS BIGINT), 1) + 0 * TRY_CAST(start AS BIGINT)) END;
CREATE MACRO @octet_length(s) AS CASE WHEN typeof(s) = 'BLOB' THEN octet_length(s::BLOB) ELSE strlen(s::VARCHAR) END;
CREATE MACRO @quote_ident(name) AS CASE WHEN regexp_matches(name, {plain name}) AND NOT contains({keywords}, ' ' || name || ' ') THEN name
  ELSE '"' || replace(name, '"', '""') || '"' END;
CREATE MACRO @parse_ident(name) AS list_transform(regexp_extract_all(name, '"(?:[^"]|"")*"|[^". ]+'),
  lambda part: CASE WHEN starts_with(part, '"') THEN replace(part[2:-2], '""', '"') ELSE lower(part) END);
CREATE MACRO @quote_literal(x) AS '''' || replace(x::VARCHAR, '''', '''''') || '''';

CREATE MACRO @pointer(path) AS list_aggregate(list_transform(path, lambda step: '/' || replace(replace(step::VARCHAR, '~', '~0'), '/', '~1')), 'string_agg', '');
CREATE MACRO @json_items(j) AS json_extract(j, '$[*]');
CREATE MACRO @json_texts(j) AS json_extract_string(j, '$[*]');
CREATE MACRO @json_typeof(j) AS CASE WHEN json_type(j) IN ('BIGINT', 'UBIGINT', 'DOUBLE') THEN 'number' ELSE replace(lower(json_type(j)), 'varchar', 'string') END;

CREATE MACRO @format_type(type, modifier) AS CASE type {type names} END ||
  CASE WHEN type = 1700 AND modifier > 0 THEN '(' || ((modifier - 4) >> 16) || ',' || ((modifier - 4) & 65535) || ')' ELSE '' END;
CREATE MACRO @type_oid(name) AS CASE replace(lower(name), 'pg_catalog.', '') {type oids} END;

-- The engine would round text to the type that it is cast to or compared with.
CREATE MACRO @whole(x) AS CASE WHEN typeof(x) IN ('VARCHAR', 'JSON') AND regexp_matches(x::VARCHAR, '\.\d*[1-9]|\d[eE]-')
  THEN error('invalid input syntax for an integer: "' || x::VARCHAR || '"; cast it to numeric first') ELSE x END;
CREATE MACRO @quoted(digits, other) AS cast_to_type(CASE
  WHEN regexp_matches(typeof(other), '^(\w*INT(EGER)?|DECIMAL.*\))$') AND cast_to_type(digits, other)::VARCHAR::DOUBLE <> digits::DOUBLE
  THEN error('invalid input syntax for ' || typeof(other) || ': "' || digits || '" has more places; cast it to numeric') ELSE digits END, other);

CREATE MACRO @text(x) AS CASE
  WHEN typeof(x) IN ('FLOAT', 'DOUBLE') THEN replace(replace(regexp_replace(x::VARCHAR, '\.0$', ''), 'inf', 'Infinity'), 'nan', 'NaN')
  WHEN typeof(x) LIKE 'DECIMAL%)' THEN regexp_replace(regexp_replace(x::VARCHAR, '^(-?)\.', '\10.'),
    CASE WHEN regexp_matches(typeof(x), '38,(1[89]|[23]\d)') THEN '\.?0+$' ELSE '^$' END, '')
  ELSE x::VARCHAR END;
CREATE MACRO @text_unless(x, types) AS CASE WHEN regexp_matches(typeof(x), types)
  THEN error('|| does not join text and ' || typeof(x) || ' here; cast one to the type of the other') ELSE @text(x) END;

-- Decimals are divided as doubles, which may just miss a whole quotient.
CREATE MACRO @settled(quotient, remainder) AS CASE WHEN typeof(remainder) LIKE 'DECIMAL%' AND remainder = 0 THEN round(quotient) ELSE quotient END;
CREATE MACRO @integral(x) AS replace_type(x, NULL::DECIMAL(38,0), NULL::HUGEINT);

-- The engine would count a negative position from the end of an array. No item is at zero.
CREATE MACRO @position(position, within) AS CASE WHEN typeof(within) LIKE '%]' AND TRY_CAST(position AS BIGINT) < 0
  THEN cast_to_type(0, position) ELSE position END;
-- Among arrays a NULL counts as empty, as it does to concat.
CREATE MACRO @joined(strict, lenient, missing, types) AS CASE
  WHEN types = 'JSONJSON' THEN error('|| does not merge JSON here; use json_merge_patch')
  WHEN typeof(lenient) LIKE '%]' AND list_contains(missing, false)
  THEN lenient ELSE strict END;
