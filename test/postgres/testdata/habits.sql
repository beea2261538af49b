SELECT 7 / 2, -7 / 2, 7 / 2.0, 7.0 / 2, 7 / 2::float, 2 * 3 / 4, 7 % -2, -7 % 2, 7 / -2, 2 ^ 3 / 5, 1 + 7 / 2 * 2;
-- 3|-3|3.5|3.5|3.5|1|1|-1|-3|1.6|7
SELECT id, qty / 2, price / 2, qty / '2' FROM shop.orders ORDER BY id;
-- a|1|1.3375|1; b|3|0.61673|3; c|-2|8.5|-2; d|NULL|NULL|NULL
SELECT sum(qty) / count(*), count(*) / 3, max(qty) / 2, avg(qty) / 2 FROM shop.orders;
-- 1.25|1|3|0.83333333333333
SELECT sum(CASE WHEN paid THEN 1 ELSE 0 END) / count(*), 100 * sum(paid::int) / count(*), 100.0 * sum(paid::int) / 3 FROM shop.orders;
-- 0|50|66.666666666667
SELECT total / 4 FROM (SELECT sum(qty) AS total FROM shop.orders) t;
-- 1.25
SELECT id, qty / sum(qty) OVER (), sum(1) FILTER (WHERE paid) OVER w / 2 FROM shop.orders WINDOW w AS (ORDER BY id) ORDER BY id;
-- a|0.6|0; b|1.4|0; c|-1|1; d|NULL|1
SELECT 1 / 0;
-- ERROR 22012
SELECT 1.0 / 0;
-- ERROR 22012
SELECT price / 0 FROM shop.orders;
-- ERROR 22012
SELECT 1 % 0;
-- ERROR 22012
SELECT interval '1 day' / 2, interval '1 hour' * 1.5, div(7, 2), div(7.5, 2), mod(7, 2), 5 # 3, -2 ^ 2, 2 ^ 3 ^ 2;
-- 12:00:00|01:30:00|3|3|1|6|4|64
SELECT 1.23456789::numeric, '0.00012345'::numeric, CAST(1.23456 AS decimal), numeric '1.00005', (1.23456 * 2)::numeric, 1.23456::numeric * 1000.5::numeric;
-- 1.23456789|0.00012345|1.23456|1.00005|2.46912|1235.17728
SELECT 9007199254740993::numeric::text, '12345678901234567890123456789.012'::numeric::text, 1e-5::numeric, 1.5e3::numeric;
-- 9007199254740993|12345678901234567890123456789.012|1e-05|1500
SELECT id, price::numeric, qty::numeric / 2, price::numeric * qty, price::numeric(10,2), price::text::numeric FROM shop.orders ORDER BY id;
-- a|2.675|1.5|8.025|2.68|2.675; b|1.23346|3.5|8.63422|1.23|1.23346; c|17|-2.5|-85|17|17; d|NULL|NULL|NULL|NULL|NULL
SELECT sum(price::numeric) = 20.90846, sum(qty::numeric * qty::numeric), (0.1::float8 + 0.2::float8)::numeric = 0.3 FROM shop.orders;
-- t|83|t
SELECT round(2.675::float8::numeric, 2), round(avg(price)::numeric, 4), round((1e-5::float8 / 3)::numeric, 7), trunc(4.35::float8::numeric, 2) FROM shop.orders;
-- 2.68|6.9695|3.3e-06|4.35
SELECT round(2.5), round(-2.5), round(2.5::float8), round(3.5::float8), round(5 / 2.0), round(107 / 40.0, 2), round(1234, -2), round(7) / 2, trunc(7) / 2, floor(7) / 2;
-- 3|-3|2|4|3|2.68|1200|3.5|3.5|3.5
SELECT 2.5::int, 2.5::float8::int, 3.5::float8::int, (5 / 2.0)::int, avg(x)::int, round(avg(x)) FROM (VALUES (2), (3)) v(x);
-- 3|2|4|3|3|3
SELECT 16777217::float, 0.1::float = 0.1::float8, 16777217::float(24) = 16777216, 16777217::real = 16777216, CAST(1 AS double precision) / 3, float '16777217';
-- 16777217|t|t|t|0.33333333333333|16777217
SELECT log(100), log(2, 8), ln(1), power(2, 10), sqrt(16), sign(-3) / 2, greatest(1, NULL, 3), least(1, NULL), to_hex(255);
-- 2|3|0|1024|4|-0.5|3|1|ff
SELECT 2147483647 + 1;
-- ERROR 22003
SELECT 'x'::int;
-- ERROR 22P02
SELECT qty FROM shop.orders ORDER BY qty DESC;
-- NULL; 7; 3; -5
SELECT qty FROM shop.orders ORDER BY qty;
-- -5; 3; 7; NULL
SELECT qty FROM shop.orders ORDER BY qty DESC NULLS LAST LIMIT 1;
-- 7
SELECT id, rank() OVER (ORDER BY qty DESC) FROM shop.orders ORDER BY 1 DESC;
-- d|1; c|4; b|2; a|3
SELECT string_agg(id, ',' ORDER BY qty DESC), percentile_cont(0.25) WITHIN GROUP (ORDER BY qty DESC) FROM shop.orders;
-- d,b,a,c|5
SELECT DISTINCT ON (paid) paid, id FROM shop.orders ORDER BY paid DESC, qty DESC;
-- NULL|d; t|a; f|b
SELECT 'abc' ~ 'b', 'abc' !~ 'b', 'ABC' ~* 'b', 'ABC' !~* 'b', 'abc' OPERATOR(pg_catalog.~) '^b';
-- t|f|t|f|f
SELECT 'a_c' LIKE 'a\_c', 'abc' LIKE 'a\_c', 'a%' ILIKE 'A' || '\%', 'a\b' LIKE 'a\\b', 'a_' LIKE 'a!_' ESCAPE '!', 'abc' NOT LIKE 'a\_c';
-- t|f|t|t|t|t
SELECT 'abc' SIMILAR TO 'a%', 'abc' SIMILAR TO 'a.c', 'abc' SIMILAR TO '(a|b)_[b-d]', 'abc' NOT SIMILAR TO 'b%';
-- t|f|t|t
SELECT substring('hello' FROM 0 FOR 3), substr('hello', -1, 3), substr('hello', -2), substring('hello' FOR 2), substring('hello', 2), substr('hello', NULL::int);
-- he|h|hello|he|ello|NULL
SELECT substring('a12b' FROM '[0-9]+'), substring('a12b' FROM 'a([0-9])'), substring('ab' FROM '[0-9]'), regexp_replace('aaa', 'a', 'b'), (regexp_match('a12', '([a-z])([0-9])'))[2];
-- 12|1|NULL|baa|1
SELECT 'abcdef'::varchar(3), 'abc'::char, 'abc'::text, CAST('abc' AS character varying(2)), length('é'), octet_length('é'), btrim('xax', 'x'), trim(BOTH 'x' FROM 'xax');
-- abc|a|abc|ab|1|2|a|a
SELECT left('abc', -1), right('abc', -1), split_part('a,b', ',', 2), position('b' IN 'abc'), concat('a', NULL, 1), 'a' || NULL, lpad('a', 3, 'x');
-- ab|bc|b|2|a1|NULL|xxa
SELECT format('%s and %I, %L%% %2$s', 1, 'A b', 'it''s'), quote_ident('order'), quote_ident('id'), E'a\tb\x41\101\u00e9\'', $$it's$$, $a$ $$ $a$;
-- 1 and "A b", 'it''s'% A b|"order"|id|a	bAAé'|it's| $$ 
SELECT '\x4142'::bytea, octet_length('\x4142'::bytea), 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid, true, 't'::boolean;
-- \x4142|2|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|t|t
SELECT extract(second FROM placed), extract(milliseconds FROM placed), extract(epoch FROM placed), extract(year FROM placed) / 10, date_part('second', placed) FROM shop.orders WHERE id = 'a';
-- 5.25|5250|1706743805.25|202.4|5.25
SELECT extract(dow FROM day), extract(isodow FROM day), extract(week FROM day), extract(doy FROM day), extract(epoch FROM interval '1 year 1 day'), extract(century FROM day) FROM shop.orders WHERE id = 'a';
-- 0|7|4|28|31644000|21
SELECT placed, placed::date, date_trunc('month', placed), placed AT TIME ZONE 'Asia/Tokyo', day + 1, (day - date '2024-01-01') / 7, placed + interval '1 month' FROM shop.orders WHERE id = 'a';
-- 2024-01-31 23:30:05.25+00|2024-01-31|2024-01-01 00:00:00+00|2024-02-01 08:30:05.25|2024-01-29|3|2024-02-29 23:30:05.25+00
SELECT timestamp '2024-01-02 03:04:05+02', timestamptz '2024-01-02 03:04:05+02', timestamp with time zone '2024-01-02', time '01:02:03.5', date 'infinity';
-- 2024-01-02 03:04:05|2024-01-02 01:04:05+00|2024-01-02 00:00:00+00|01:02:03.5|infinity
SELECT interval '1 year 2 months -3 days 04:05:06.7', interval '-1 day', interval '0', interval '100 hours', interval '2' day, age(timestamp '2024-03-01', timestamp '2023-01-15');
-- 1 year 2 mons -3 days +04:05:06.7|-1 days|00:00:00|100:00:00|2 days|1 year 1 mon 17 days
SELECT to_char(placed, 'YYYY-MM-DD"T"HH24:MI:SS.MS'), to_char(day, 'Dy FMDD Mon FMMonth'), to_date('02/01/2024', 'DD/MM/YYYY'), to_timestamp(86400), date_bin('15 minutes', placed, timestamptz '2000-01-01') FROM shop.orders WHERE id = 'a';
-- 2024-01-31T23:30:05.250|Sun 28 Jan January|2024-01-02|1970-01-02 00:00:00+00|2024-01-31 23:30:00+00
SELECT generate_series(1, 3);
-- 1; 2; 3
SELECT g * 2, n FROM generate_series(1, 2) g, unnest(ARRAY['x']) AS n ORDER BY g;
-- 2|x; 4|x
SELECT * FROM unnest(ARRAY['x', 'y']) WITH ORDINALITY AS t(v, n);
-- x|1; y|2
SELECT id FROM shop.orders WHERE id = ANY ('{a,"c"}') OR qty = ANY ('{7}') OR qty = ANY (ARRAY[100]) ORDER BY id;
-- a; b; c
SELECT ('{1,2,3}'::int[])[2], array_length(ARRAY[]::int[], 1), cardinality(ARRAY[1, 2]), array_upper(ARRAY[5, 6], 1), array_to_string(ARRAY[1, NULL, 2], ','), 3 <> ALL ('{1,2}');
-- 2|NULL|2|2|1,2|t
SELECT id, address->>'city', address #>> '{geo,lat}', (address->'geo'->>'lat')::numeric, tags->>0 FROM shop.orders WHERE address->>'city' = 'Oslo' AND qty > 0;
-- a|Oslo|59.9139|59.9139|new
SELECT t, jsonb_typeof(tags), jsonb_array_length(tags), jsonb_extract_path_text(address, 'geo', 'lat') FROM shop.orders, jsonb_array_elements_text(tags) t WHERE id = 'a' ORDER BY t;
-- gift|array|2|59.9139; new|array|2|59.9139
SELECT /*names*/ count(*), max(qty)::int, 1, 1::text, CASE WHEN true THEN 1 END, 2 AS Two, 3 "Three", 4 Four, (SELECT min(qty) FROM shop.orders), 1 IS NULL, 7 / 2 FROM shop.orders;
-- count|max|?column?|text|case|two|Three|four|min|?column?|?column?; 4|7|1|1|1|2|3|4|-5|f|3
SELECT /*names*/ o.id, qty::text, coalesce(qty, 0), (qty), qty IS DISTINCT FROM 1, CAST(price AS int) FROM shop.orders o WHERE id = 'a';
-- id|qty|coalesce|qty|?column?|price; a|3|3|3|t|3
WITH orders AS (SELECT 7 AS n) SELECT n / 2 FROM orders;
-- 3
SELECT count(*) FROM (shop.orders a JOIN shop.orders b USING (id)), LATERAL (SELECT a.qty / 2 AS h) l WHERE h > 0;
-- 2
SELECT id FROM shop.orders ORDER BY id OFFSET 1 FETCH FIRST 2 ROWS ONLY;
-- b; c
SELECT (SELECT id FROM shop.orders);
-- ERROR 21000
SELECT nope FROM shop.orders;
-- ERROR 42703
SELECT * FROM shop.nope;
-- ERROR 42P01
SELECT nope(1);
-- ERROR 42883
SELECT id, count(*) FROM shop.orders;
-- ERROR 42803
SELECT FROM WHERE;
-- ERROR 42601
SELECT E'a\nb' ~ 'a.b', E'a\nb' ~ ('a' || '.b'), regexp_replace(E'a\nb', 'a.*', 'x'), regexp_replace('a1b2', '(\d)', '<\1>', 'g'), substring(E'a\nb' FROM 'a.(.)'), 'abc' ~~ 'a\_c', 'ABC' !~~* 'a%';
-- t|t|x|a<1>b<2>|b|f|f
SELECT qty / 2, round(sum(price)::numeric, 1), sum(qty) / 2 FROM shop.orders GROUP BY qty / 2 HAVING sum(qty) / 2 > 1 ORDER BY qty / 2 DESC;
-- 3|1.2|3.5; 1|2.7|1.5
SELECT price::numeric, substr(id, 1, 1), round(price), count(*) FROM shop.orders GROUP BY price::numeric, substr(id, 1, 1), round(price) ORDER BY 2;
-- 2.675|a|3|1; 1.23346|b|1|1; 17|c|17|1; NULL|d|NULL|1
SELECT (SELECT o.qty::text), (SELECT sum(i.qty) / 2 FROM shop.orders i WHERE i.id <= o.id), (SELECT max(price) FROM shop.orders)::numeric FROM shop.orders o WHERE id = 'b';
-- 7|5|17
SELECT sum(price) / 2, sum(1.5) / 4, sum(DISTINCT 1) / 2, (max(placed) - min(placed))::interval / 2, count(*) FILTER (WHERE paid) / count(*) FROM shop.orders;
-- 10.45423|1.5|0|04:16:57.375|0
SELECT NULL::numeric, NULL / 2, 2 / NULL, NULL::numeric(5,2), round(NULL::numeric, 2), 1.005::float8::numeric(10,2), 0.1::real::numeric, coalesce(NULL::numeric, 1.25);
-- NULL|NULL|NULL|NULL|NULL|1.01|0.1|1.25
SELECT stddev(qty), variance(qty), percentile_disc(0.5) WITHIN GROUP (ORDER BY qty), percentile_cont(0.5) WITHIN GROUP (ORDER BY qty), mode() WITHIN GROUP (ORDER BY paid), every(paid) FROM shop.orders;
-- 6.1101009266078|37.333333333333|3|3|t|f
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY x) FROM (VALUES (0.1), (0.2)) v(x);
-- 0.15
SELECT ceil(7 / 2), ceil(7) / 2, abs(-7) / 2, power(7, 1) / 2, length('abc') / 2, 7 % 4 / 2, 10 / 4::numeric, 10::bigint / 4::smallint, 1e1 / 4;
-- 3|3.5|3|3.5|1|1|2.5|2|2.5
SELECT extract(day FROM timestamp '2024-03-01' - timestamp '2024-01-01'), extract(hour FROM interval '100 hours'), extract(minute FROM time '01:02:03'), extract(epoch FROM date '2024-01-01'), extract(decade FROM date '2024-01-01'), date_part('m', time '01:02:03');
-- 60|100|2|1704067200|202|2
SELECT date '2024-01-31' + interval '1 month', timestamp '2024-01-01' - timestamp '2023-12-30 12:00', interval '1.5 days', interval '1 month' = interval '30 days', '90'::interval, interval '1:30', date_trunc('week', timestamp '2024-01-07');
-- 2024-02-29 00:00:00|1 day 12:00:00|1 day 12:00:00|t|00:01:30|01:30:00|2024-01-01 00:00:00
SELECT timestamp '2024-01-01 12:00' AT TIME ZONE 'America/New_York', timestamptz '2024-01-01 12:00Z' AT TIME ZONE 'EST', '2024-01-01 12:00:00.6'::timestamp(0);
-- 2024-01-01 17:00:00+00|2024-01-01 07:00:00|2024-01-01 12:00:01
SELECT split_part('a,b', ',', -1), strpos('abc', ''), translate('abc', 'ab', 'x'), repeat('a', -1), rpad('abc', 2, 'x'), ascii(''), concat_ws(',', 'a', NULL), replace('abc', '', 'x'), upper('abc'), 1 || 'a', md5('a');
-- b|1|xc||ab|0|a|abc|ABC|1a|0cc175b9c0f1b6a831c399e269772661
SELECT (ARRAY[1, 2, 3])[0], array_position(ARRAY[1, 2], 3), 1 = ANY (ARRAY[NULL::int, 2]), cardinality(string_to_array('', ','));
-- NULL|NULL|NULL|0
SELECT '{"a.b": 1, "n": null, "0": 2}'::json ->> 'a.b', '{"n": null}'::json ->> 'n', '[1, 2]'::json ->> -1, '{"a": [5]}'::jsonb #>> '{a,0}', ('{"a": 1.50}'::jsonb ->> 'a')::numeric, ('{"a": "x"}'::json -> 'a')::text;
-- 1|NULL|2|5|1.5|"x"
SELECT a.id FROM shop.orders a LEFT JOIN shop.orders b ON b.id = ANY ('{a,b}') AND b.id = a.id WHERE b.id IS NULL ORDER BY 1;
-- c; d
SELECT x > '2.5' FROM (VALUES (3::bigint)) v(x);
-- ERROR 22P02
SELECT '2.5' < x FROM (VALUES (3::bigint)) v(x);
-- ERROR 22P02
SELECT x + '0.5' FROM (VALUES (3::bigint)) v(x);
-- ERROR 22P02
SELECT x NOT IN ('1', '2.5') FROM (VALUES (3::bigint)) v(x);
-- ERROR 22P02
SELECT x BETWEEN '0' AND '2.5' FROM (VALUES (3::bigint)) v(x);
-- ERROR 22P02
SELECT x = '2.6', y > '2.55', z = '2.5', z IN ('2.5', 'a'), y / '0.5', coalesce(y, '0.5'), y BETWEEN '0.5' AND '2.7' FROM (VALUES (2.6, 2.6::float8, '2.5')) v(x, y, z);
-- t|t|t|t|5.2|2.6|t
SELECT max(y) > '2.5', coalesce(sum(y), '0.5') FROM (VALUES (2.6::float8)) v(y) HAVING sum(y) > '0.5';
-- t|2.6
SELECT '2.5'::int;
-- ERROR 22P02
SELECT x::int FROM (VALUES ('2.5')) v(x);
-- ERROR 22P02
SELECT ('{"a":2.5}'::json->>'a')::bigint;
-- ERROR 22P02
SELECT x::int, true::int, 2.5::int, (1 > 0)::int, NULL::int, (SELECT 3)::int, '12'::int FROM (VALUES ('25')) v(x);
-- 25|1|3|1|NULL|3|12
SELECT floor(0.3/0.1), trunc(0.3/0.1), ceil(2.1/0.3), floor(0.3::float8/0.1::float8), floor(7/2), floor(-0.35/0.1), floor(extract(epoch from timestamp '2024-01-01 23:59:59.999999')/60);
-- 3|3|7|2|3|-4|28402559
SELECT div(0.3,0.1), div(12345678901234567890123456789::numeric(38,0), 10::numeric(38,0))::text, div(7,2), div(-7.5,2), div(12345678901234567890123456789::numeric(38,0), 10);
-- 3|1234567890123456789012345678|3|-3|1.2345678901235e+27
SELECT round(17::float8/2), round(17/2.0), (17::float8/2)::int, (17/2.0)::int, round(17/2), (17/2)::int;
-- 8|9|8|9|8|8
SELECT 2::float8::text, 'inf'::float8::text, 'nan'::float8::text, 2::real::text, 20.5::float8::numeric::text, 20::float8::numeric::text, 0.5::numeric(1,1)::text, (-0.5)::numeric(2,2)::text, 2.50::text, 100::numeric(38,0)::text;
-- 2|Infinity|NaN|2|20.5|20|0.5|-0.50|2.50|100
SELECT 'a' || 2::float8, 2::float8 || 'a' || 3::float8, concat(2::float8, 'x', NULL), concat_ws(',', 2::float8, 1), format('%s', 2::float8), 'a' || NULL, NULL::text, format('%s|', NULL);
-- a2|2a3|2x|2,1|2|NULL|NULL||
SELECT (ARRAY[1,2,3])[-1], (ARRAY[1,2,3])[1-3], (ARRAY[1,2,3])[1+1], cardinality((ARRAY[1,2,3])[-1:2]), cardinality((ARRAY[1,2,3])[1:-1]), ('[1,2]'::jsonb)[-1], (ARRAY[1])[NULL];
-- NULL|NULL|2|2|0|2|NULL
SELECT a[i], a[i - 3], cardinality(a[i:]), cardinality(a[:i]) FROM (VALUES (ARRAY[4,5,6], 2)) v(a, i);
-- 5|NULL|2|2
SELECT cardinality(a || NULL), cardinality(NULL || a), cardinality(a || n), n || n IS NULL, cardinality(a || n || a), cardinality(a || a) FROM (VALUES (ARRAY[4,5], NULL::int[])) v(a, n);
-- 2|2|2|t|4|4
SELECT a || b, a || n, a || NULL, i || a, c || c, a || b || a || b || a || b || a || b || a || b, (a || b) || i FROM (VALUES ('a', 'b', NULL::text, 1, 'x'::bytea)) v(a, b, n, i, c);
-- ab|NULL|NULL|1a|\x7878|ababababab|ab1
SELECT j->>'a' || 'x', 'x' || (j->>'a'), j->'_id'->>'$oid' FROM (VALUES ('{"a":1,"_id":{"$oid":"q"}}'::jsonb)) v(j);
-- 1x|x1|q
SELECT corr(x,x), regr_slope(x,x), corr(x,x) FILTER (WHERE x > 0) FROM (VALUES (1),(1)) v(x);
-- NULL|NULL|NULL
SELECT x::text, x || 'a', count(*) FROM (VALUES (1::float8),(1)) v(x) GROUP BY x::text, x || 'a' ORDER BY x::text;
-- 1|1a|2
SELECT length(md5(random()::text)), (row_number() OVER ())::text, (SELECT 2::float8)::text, (row_number() OVER ())::int;
-- 32|1|2|1
SELECT x IN (1,2), x IN (SELECT 1), (x, x) IN ((1,1)), position('a' IN ('ba')), x NOT IN (2) FROM (VALUES (1)) v(x);
-- t|t|t|2|t
