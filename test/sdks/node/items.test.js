import assert from "node:assert/strict";
import { test } from "node:test";
import { PartitionKeyBuilder } from "@azure/cosmos";
import { all, eventually, fails, newContainer, range } from "./support.js";

const ifMatch = (condition) => ({ accessCondition: { type: "IfMatch", condition } });

test("create, read, replace, upsert and delete, with etags", async () => {
  const container = await newContainer();
  const { resource: first, item, statusCode } = await container.items.create({ id: "a", pk: "k", n: 1 });
  assert.equal(statusCode, 201);
  assert.deepEqual((await item.read()).resource, first);
  await fails(container.items.create({ id: "a", pk: "k" }), 409);
  assert.equal((await item.read({ accessCondition: { type: "IfNoneMatch", condition: first._etag } })).statusCode, 304);

  const { resource: second } = await item.replace({ ...first, n: 2 }, ifMatch(first._etag));
  assert.deepEqual([second.n, second._rid], [2, first._rid]);
  await fails(item.replace(first, ifMatch(first._etag)), 412);
  await fails(item.delete(ifMatch(first._etag)), 412);
  assert.equal((await container.items.upsert({ id: "a", pk: "k" })).statusCode, 200);
  assert.equal((await container.items.upsert({ id: "a", pk: "other" })).statusCode, 201);
  assert.equal((await item.delete()).statusCode, 204);
  assert.equal((await item.read()).statusCode, 404);
  await fails(item.delete(), 404);
});

test("odd ids", async () => {
  const container = await newContainer();
  for (const id of ["a b", " a", "100%", "a%20b", "a+b", "Ünï-日本語-😀", "a=b&c;d,e:f@g", "A", "x".repeat(1023)]) {
    await container.items.create({ id, pk: "k" });
    const item = container.item(id, "k");
    assert.equal((await item.read()).resource.id, id);
    assert.equal((await item.replace({ id, pk: "k", n: 1 })).resource.n, 1);
    await item.delete();
  }
});

test("odd partition keys are all different", async () => {
  const container = await newContainer();
  const keys = ["é日本😀", "", 'a"b\\c', 1, "1", 1.5, -7, 1e21, true, false, null, undefined];
  for (const [n, pk] of keys.entries()) await container.items.create({ id: "same", pk, n });
  for (const [n, pk] of keys.entries()) {
    const partitionKey = pk === undefined ? new PartitionKeyBuilder().addNoneValue().build() : [pk];
    assert.equal((await container.item("same", partitionKey).read()).resource.n, n);
    assert.deepEqual(await all(container, "SELECT VALUE c.n FROM c", { partitionKey }), [n]);
  }
});

test("patch, on arrays too, and with a condition", async () => {
  const container = await newContainer();
  const { item } = await container.items.create({ id: "a", pk: "k", n: 1, list: [1, 2, 3], old: "x", gone: 1 });
  const { resource } = await item.patch([
    { op: "add", path: "/list/1", value: 9 },
    { op: "add", path: "/list/-", value: 4 },
    { op: "set", path: "/list/0", value: { a: 1 } },
    { op: "remove", path: "/list/2" },
    { op: "incr", path: "/n", value: 2 },
    { op: "move", from: "/old", path: "/new" },
    { op: "replace", path: "/gone", value: null },
  ]);
  assert.deepEqual(resource.list, [{ a: 1 }, 9, 3, 4]);
  assert.deepEqual([resource.n, resource.old, resource.new, resource.gone], [3, undefined, "x", null]);
  const operations = [{ op: "incr", path: "/n", value: 1 }];
  await fails(item.patch({ operations, condition: "from c where c.n > 3" }), 412);
  await fails(item.patch([...operations, { op: "replace", path: "/missing", value: 1 }]), 400);
  assert.equal((await item.patch({ operations, condition: "from c where c.n = 3" })).resource.n, 4);
});

test("a batch is all or nothing", async () => {
  const container = await newContainer();
  const create = (id) => ({ operationType: "Create", resourceBody: { id, pk: "k", n: 0 } });
  const statuses = (response) => response.result.map((result) => result.statusCode);
  const done = await container.items.batch(
    [
      create("a"),
      create("b"),
      { operationType: "Patch", id: "a", resourceBody: { operations: [{ op: "incr", path: "/n", value: 5 }] } },
      { operationType: "Delete", id: "b" },
      { operationType: "Read", id: "a" },
    ],
    "k",
  );
  assert.deepEqual(statuses(done), [201, 201, 200, 204, 200]);
  assert.equal(done.result[4].resourceBody.n, 5);
  assert.deepEqual(
    statuses(await container.items.batch([create("c"), create("a"), create("d")], "k")),
    [424, 409, 424],
  );
  assert.deepEqual(await all(container, "SELECT VALUE c.id FROM c"), ["a"]);
});

test("bulk gives each operation its own outcome", async () => {
  const container = await newContainer();
  const create = (n) => ({ operationType: "Create", partitionKey: n % 7, resourceBody: { id: `i${n}`, pk: n % 7 } });
  const results = await container.items.executeBulkOperations(range(250).map(create));
  assert.deepEqual(new Set(results.map((result) => result.response?.statusCode)), new Set([201]));
  const mixed = await container.items.bulk(
    [create(0), create(250), { operationType: "Delete", id: "i1", partitionKey: 1 }],
    { continueOnError: true },
  );
  assert.deepEqual(
    mixed.map((result) => result.statusCode),
    [409, 201, 204],
  );
  assert.deepEqual(await all(container, "SELECT VALUE COUNT(1) FROM c"), [250]);
});

test("hierarchical keys", async () => {
  const container = await newContainer({ partitionKey: { paths: ["/t", "/u/id"], kind: "MultiHash", version: 2 } });
  for (const [t, id] of [
    ["a", 1],
    ["a", 2],
    ["ab", 1],
  ])
    await container.items.create({ id: "x", t, u: { id } });
  assert.equal((await container.item("x", ["a", 2]).read()).resource.u.id, 2);
  assert.deepEqual(await all(container, "SELECT VALUE c.u.id FROM c ORDER BY c.u.id", { partitionKey: ["a"] }), [1, 2]);
});

test("unique keys hold within a partition key", async () => {
  const container = await newContainer({ uniqueKeyPolicy: { uniqueKeys: [{ paths: ["/email"] }] } });
  const { item } = await container.items.create({ id: "a", pk: 1, email: "x" });
  await fails(container.items.create({ id: "b", pk: 1, email: "x" }), 409);
  await container.items.create({ id: "b", pk: 2, email: "x" });
  await item.delete();
  await container.items.create({ id: "b", pk: 1, email: "x" });
});

test("items expire", async () => {
  const container = await newContainer({ defaultTtl: 1 });
  await container.items.create({ id: "stays", pk: "k", ttl: -1 });
  const { item } = await container.items.create({ id: "goes", pk: "k" });
  await eventually(async () => (await item.read()).statusCode === 404);
  assert.deepEqual(await all(container, "SELECT VALUE c.id FROM c"), ["stays"]);
});

test("deleting by partition key", async () => {
  const container = await newContainer();
  for (const n of range(6)) await container.items.create({ id: `i${n}`, pk: n % 2 });
  await container.deleteAllItemsForPartitionKey(0);
  assert.deepEqual(await all(container, "SELECT VALUE c.pk FROM c"), [1, 1, 1]);
});
