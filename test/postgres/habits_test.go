package postgres

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
)

// habitsFile has a statement on a line, and PostgreSQL's answer in a comment on the next.
const habitsFile = "testdata/habits.sql"

// sameNumber spells equal numbers alike, whatever their types, to the digits that a double is sure of.
func sameNumber(oid uint32, value string) string {
	if number, err := strconv.ParseFloat(value, 64); err == nil && (oid == pgtype.NumericOID || oid == pgtype.Float8OID) {
		return strconv.FormatFloat(number, 'g', 14, 64)
	}
	return value
}

// answerHabits returns the file as c would answer it, and reports where that differs.
func answerHabits(c client) string {
	var answered strings.Builder
	lines := strings.Split(string(must(os.ReadFile(habitsFile))(c.t)), "\n")
	for i, sql := range lines {
		if sql == "" || strings.HasPrefix(sql, "--") {
			continue
		}
		got, err := c.ask(sql, sameNumber)
		if want := strings.TrimPrefix(lines[i+1], "-- "); got != want {
			c.t.Errorf("%s\n got %s (%v)\nwant %s", sql, got, err, want)
		}
		answered.WriteString(sql + "\n-- " + got + "\n")
	}
	return answered.String()
}

func TestHabitsGiveWhatPostgreSQLGives(t *testing.T) {
	answerHabits(connect(t, start(t).address()))
}

func TestWhatCannotBeExactIsRefused(t *testing.T) {
	c := connect(t, start(t).address())
	for sql, code := range map[string]string{
		"SELECT 1e-20::float8::numeric":               "22023",
		"SELECT ('0.' || repeat('3', 25))::numeric":   "22023",
		"SELECT 1e30::float8::numeric":                "22P02",
		"SELECT 2.6 = '2.55'":                         "22P02",
		"SELECT ARRAY[1] || '{2}'":                    "22023",
		"SELECT '{}'::jsonb || '{}'::jsonb":           "22023",
		"SELECT '{}'::jsonb || '{}'":                  "22023",
		"SELECT now() AT TIME ZONE 'UTC+2'":           "0A000",
		"SELECT date_trunc('century', now())":         "0A000",
		"SELECT regexp_matches('a', 'a')":             "0A000",
		"SELECT to_char(1.5, '999D9')":                "0A000",
		"SELECT id SIMILAR TO id FROM shop.orders":    "0A000",
		"BEGIN ISOLATION LEVEL REPEATABLE READ":       "0A000",
		"SET DateStyle = 'German'":                    "22023",
		"SET standard_conforming_strings = off":       "22023",
		"SET client_encoding = 'LATIN1'":              "22023",
		"INSERT INTO shop.orders (id) VALUES ('e')":   "25006",
		"SELECT " + strings.Repeat("(", 300) + "1":    "54001",
		"SELECT 1 /* open":                            "42601",
		"SELECT '" + strings.Repeat("x", 1<<20) + "'": "54001",
	} {
		c.want(sql, "ERROR "+code)
	}
}

func TestAParameterWithoutATypeIsNotRounded(t *testing.T) {
	c := connect(t, start(t).address())
	for sql, code := range map[string]string{
		"SELECT id FROM shop.orders WHERE qty > $1": "22P02",
		"SELECT $1::int": "22P02",
		"SELECT id FROM shop.orders WHERE price > $1": "",
		"SELECT id FROM shop.orders WHERE id IN ($1)": "",
	} {
		if err := c.PgConn().ExecParams(t.Context(), sql, [][]byte{[]byte("2.5")}, nil, nil, nil).Read().Err; codeOf(err) != code {
			t.Errorf("%s: got %v, want %q", sql, err, code)
		}
	}
}

func TestHabitsHoldForParameters(t *testing.T) {
	c := connect(t, start(t).address())
	for _, test := range []struct {
		sql         string
		oid         uint32
		value, want string
	}{
		{"SELECT $1::text || ' ' || $1", pgtype.Float8OID, "2", "2 2"},
		{"SELECT coalesce((ARRAY[1, 2])[$1], 0)", pgtype.Int2OID, "-1", "0"},
		{"SELECT coalesce((ARRAY[1, 2])[$1], 0)", 0, "-1", "0"},
		{"SELECT (ARRAY[1, 2])[$1]", pgtype.Int8OID, "2", "2"},
		{"SELECT cardinality($1 || NULL::int[])", pgtype.Int4ArrayOID, "{1,2}", "2"},
		{"SELECT sum(x) FROM unnest($1) x", pgtype.NumericArrayOID, "{12345678901234567890123,NULL,0.00001}", "12345678901234567890123.00001"},
		{"SELECT count(*) FROM shop.orders WHERE qty = ANY ($1)", pgtype.NumericArrayOID, "{3,6.5}", "1"},
	} {
		result := c.PgConn().ExecParams(t.Context(), test.sql, [][]byte{[]byte(test.value)}, []uint32{test.oid}, nil, nil).Read()
		if result.Err != nil || string(result.Rows[0][0]) != test.want {
			t.Errorf("%s with %s: got %q (%v), want %s", test.sql, test.value, result.Rows, result.Err, test.want)
		}
	}
}
