import assert from "node:assert/strict";
import { test } from "node:test";
import { all, eventually, fails, numbers, other, range, through } from "./support.js";

const container = await numbers();

// The SDK has one path that sends the text as it is, and one that follows a query plan.
for (const forceQueryPlan of [false, true]) {
  test(`ORDER BY and aggregates over several pages, forceQueryPlan ${forceQueryPlan}`, async () => {
    for (const [query, want] of [
      ["SELECT VALUE c.n FROM c ORDER BY c.n DESC", range(25).reverse()],
      ["SELECT TOP 4 VALUE c.n FROM c ORDER BY c.pk DESC, c.n", [4, 9, 14, 19]],
      ["SELECT c.n FROM c ORDER BY c.n OFFSET 5 LIMIT 4", [5, 6, 7, 8].map((n) => ({ n }))],
      ["SELECT DISTINCT VALUE c.pk FROM c ORDER BY c.pk", ["k0", "k1", "k2", "k3", "k4"]],
      ["SELECT VALUE COUNT(1) FROM c JOIN t IN c.tags", [50]],
      ["SELECT SUM(c.n) AS sum, AVG(c.n) AS avg, MAX(c.n) AS max FROM c", [{ sum: 300, avg: 12, max: 24 }]],
      ["SELECT VALUE SUM(c.n) FROM c GROUP BY c.pk", [50, 55, 60, 65, 70]],
      ["SELECT * FROM c WHERE c.n < 0", []],
    ]) {
      assert.deepEqual(await all(container, query, { maxItemCount: 3, forceQueryPlan }), want, query);
    }
  });
}

test("parameters that are arrays or objects", async () => {
  const query = "SELECT VALUE c.n FROM c WHERE ARRAY_CONTAINS(@list, c.n) OR c.at = @at ORDER BY c.n";
  const parameters = [
    { name: "@list", value: [3, 1] },
    { name: "@at", value: { n: 20 } },
  ];
  assert.deepEqual(await all(container, { query, parameters }), [1, 3, 20]);
});

test("a continuation works on another node", async () => {
  const seen = [];
  let continuationToken;
  do {
    const target = seen.length % 2 ? through(other, container) : container;
    const page = await target.items
      .query("SELECT VALUE c.n FROM c ORDER BY c.n", { maxItemCount: 3, continuationToken })
      .fetchNext();
    assert.ok(page.resources.length <= 3);
    seen.push(...page.resources);
    continuationToken = page.continuationToken;
  } while (continuationToken);
  assert.deepEqual(seen, range(25));
});

test("all items are read in pages", async () => {
  assert.equal((await container.items.readAll({ maxItemCount: 4 }).fetchAll()).resources.length, 25);
});

test("metrics show the documents read and the index used", async () => {
  const options = { partitionKey: "k1", populateQueryMetrics: true };
  const page = await container.items.query("SELECT * FROM c", options).fetchNext();
  const [metrics] = Object.values(page.queryMetrics);
  assert.deepEqual([metrics.retrievedDocumentCount, metrics.outputDocumentCount], [5, 5]);
  // An index is built once a query has asked for it.
  await eventually(async () => {
    const query = container.items.query("SELECT * FROM c WHERE c.n = 7", { populateIndexMetrics: true });
    const { SingleIndexes } = JSON.parse((await query.fetchNext()).indexMetrics).UtilizedIndexes;
    return SingleIndexes[0]?.IndexSpec === "/n/?";
  });
});

test("a syntax error says where it is", () => fails(all(container, "SELECT * FORM c"), 400, /line 1, column 10/));
