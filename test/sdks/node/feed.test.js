import assert from "node:assert/strict";
import { test } from "node:test";
import { ChangeFeedMode, ChangeFeedStartFrom } from "@azure/cosmos";
import { ids, newContainer, numbers, other, restart, through } from "./support.js";

async function drain(container, changeFeedStartFrom, options = {}) {
  const iterator = container.items.getChangeFeedIterator({ changeFeedStartFrom, maxItemCount: 4, ...options });
  const changes = [];
  for (;;) {
    const page = await iterator.readNext();
    if (page.statusCode === 304) return { changes, next: ChangeFeedStartFrom.Continuation(page.continuationToken) };
    changes.push(...page.result);
  }
}

test("the latest version of each item, from the beginning, a time, a range or a key", async () => {
  const container = await numbers();
  await container.items.upsert({ id: "i0", pk: "k0", n: -1 });
  await container.item("i1", "k1").delete();
  const { changes } = await drain(container, ChangeFeedStartFrom.Beginning());
  assert.deepEqual([changes.length, changes.at(-1).n], [24, -1]);
  const [range] = await container.getFeedRanges();
  assert.equal((await drain(container, ChangeFeedStartFrom.Beginning(range))).changes.length, 24);
  assert.equal((await drain(container, ChangeFeedStartFrom.Beginning("k1"))).changes.length, 4);
  assert.equal((await drain(container, ChangeFeedStartFrom.Time(new Date(Date.now() - 3600_000)))).changes.length, 24);
  assert.equal((await drain(container, ChangeFeedStartFrom.Now())).changes.length, 0);
});

test("the feed of a hierarchical key's prefix", async () => {
  const container = await newContainer({ partitionKey: { paths: ["/t", "/u"], kind: "MultiHash", version: 2 } });
  for (const [id, t] of Object.entries({ a: "x", b: "y", c: "x" })) await container.items.create({ id, t, u: id });
  assert.deepEqual(ids((await drain(container, ChangeFeedStartFrom.Beginning(["x"]))).changes), ["a", "c"]);
});

test("all versions and deletes", async () => {
  const container = await newContainer();
  const mode = { changeFeedMode: ChangeFeedMode.AllVersionsAndDeletes };
  const { next } = await drain(container, ChangeFeedStartFrom.Now(), mode);
  const { item } = await container.items.create({ id: "a", pk: "k", n: 1 });
  await item.patch([{ op: "incr", path: "/n", value: 1 }]);
  await item.delete();
  const { changes } = await drain(container, next, mode);
  assert.deepEqual(
    changes.map((change) => `${change.metadata.operationType} ${change.current?.n}`),
    ["create 1", "replace 2", "delete undefined"],
  );
  assert.deepEqual([changes[2].metadata.id, changes[2].metadata.partitionKey], ["a", { pk: "k" }]);
});

test("a live iterator skips nothing of a container that is made again", async () => {
  const container = await newContainer();
  await container.items.create({ id: "old", pk: "k" });
  const iterator = container.items.getChangeFeedIterator({ changeFeedStartFrom: ChangeFeedStartFrom.Beginning() });
  await iterator.readNext();
  await through(other, container).delete();
  await newContainer({ id: container.id });
  for (const id of ["a", "b"]) await container.items.create({ id, pk: "k" });
  await assert.rejects(iterator.readNext(), /dropped container/);
});

test("the feed goes on across a restart, and on another node", async () => {
  const container = await numbers();
  const { next } = await drain(container, ChangeFeedStartFrom.Beginning());
  await container.items.create({ id: "before", pk: "k" });
  await restart();
  await container.items.create({ id: "after", pk: "k" });
  for (const target of [container, through(other, container)]) {
    assert.deepEqual(ids((await drain(target, next)).changes), ["before", "after"]);
  }
});
