package client_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/internal/expect"
)

func printedRow[T any](ctx context.Context, c *client.Client, sql string, args ...any) string {
	return fmt.Sprint(must(client.QueryOne[T](ctx, c, sql, args...)))
}

func TestRowShapes(t *testing.T) {
	c, _ := open[Order](t)
	ctx := t.Context()
	const huge = "170141183460469231731687303715884105727"
	for _, row := range [][2]string{
		{printedRow[[]any](ctx, c, "SELECT ?, 1.10, NULL", json.Number(huge)), "[" + huge + " 1.10 <nil>]"},
		{printedRow[map[string]any](ctx, c, `SELECT [1] AS "a""b"`, client.WithConsistency(client.Eventual)), `map[a"b:[1]]`},
		{printedRow[*Order](ctx, c, "SELECT 'x' AS id, 7 AS cents"), "&{x  7}"},
		{printedRow[*big.Int](ctx, c, "SELECT "+huge), huge},
		{printedRow[*string](ctx, c, "SELECT NULL"), "<nil>"},
		{printedRow[[]int](ctx, c, "SELECT ?", []int{1, 2}), "[1 2]"},
		{printedRow[[]byte](ctx, c, "SELECT 'AB'::BLOB"), "[65 66]"},
		{printedRow[time.Time](ctx, c, "SELECT TIMESTAMPTZ '2024-05-06 07:08:09Z'"), "2024-05-06 07:08:09 +0000 UTC"},
	} {
		if row[0] != row[1] {
			t.Errorf("got %s, want %s", row[0], row[1])
		}
	}
	expect.ErrorIs(t, errorOf(client.QueryOne[int](ctx, c, "SELECT 1, 2")), client.ErrInvalid)
	expect.ErrorIs(t, errorOf(client.QueryOne[int](ctx, c, "SELECT 1 WHERE false")), client.ErrNotFound)
	expect.ErrorIs(t, errorOf(client.QueryOne[int](ctx, c, "SELECT * FROM no.such")), client.ErrInvalid)
}

func TestAResultThatBreaksOffIsAnError(t *testing.T) {
	c, _ := open[Order](t)
	const failsLate = "SELECT CASE WHEN range = 20000000 THEN 'x' END::TINYINT FROM range(30000000)"
	result := must(c.QueryArrow(t.Context(), failsLate))
	defer result.Close()
	expect.ErrorIs(t, errorOf(io.Copy(io.Discard, result)), client.ErrInvalid)

	ctx, cancel := context.WithCancel(t.Context())
	expect.ErrorIs(t, lastError(client.Query[int](ctx, c, "SELECT * FROM range(1000000000)"), cancel), context.Canceled)
}

func TestQueryOptions(t *testing.T) {
	c, orders := open[Order](t)
	ctx := t.Context()
	must(orders.Create(ctx, Order{ID: "a"}))
	if got := printedRow[string](ctx, c, "SELECT id FROM orders", client.InDatabase(t.Name())); got != "a" {
		t.Errorf("got %q", got)
	}
	expect.ErrorIs(t, errorOf(client.QueryOne[int](ctx, c, "SELECT 1", client.WithEngine("steam"))), client.ErrInvalid)
}
