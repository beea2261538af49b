import assert from "node:assert/strict";
import { test } from "node:test";
import { CosmosClient } from "@azure/cosmos";
import { all, client, database, endpoint, fails, ids, key, newContainer, other, through } from "./support.js";

test("the account names the address that the client used", async () => {
  const { resource } = await client.getDatabaseAccount();
  assert.equal(resource.writableLocations[0].databaseAccountEndpoint, endpoint);
  assert.equal(resource.readableLocations[0].databaseAccountEndpoint, endpoint);
});

test("keys keep to their rights", async () => {
  const container = await newContainer();
  await container.items.create({ id: "a", pk: "a" });
  const reader = through(new CosmosClient({ endpoint, key: process.env.COSMOS_READER_KEY }), container);
  assert.deepEqual(await all(reader, "SELECT VALUE c.id FROM c"), ["a"]);
  await fails(reader.items.create({ id: "b", pk: "a" }), 403, /read-only/);
  await fails(new CosmosClient({ endpoint, key: btoa("wrong") }).databases.readAll().fetchAll(), 401);
});

test("tokens are refused by name", async () => {
  const tokenProvider = async () => "type=resource&ver=1&sig=abc";
  await fails(new CosmosClient({ endpoint, tokenProvider }).database("node").read(), 401, /resource tokens/);
});

test("databases and containers are listed, queried, replaced and dropped", async () => {
  const { database: db } = await client.databases.create({ id: "node é+%20" });
  await fails(client.databases.create({ id: db.id }), 409);
  for (const id of ["a", "b c", "ü+%"]) await db.containers.create({ id, partitionKey: "/pk" });
  assert.deepEqual(ids((await db.containers.readAll({ maxItemCount: 2 }).fetchAll()).resources), ["a", "b c", "ü+%"]);
  const named = (value) => ({ query: "SELECT * FROM r WHERE r.id = @id", parameters: [{ name: "@id", value }] });
  assert.deepEqual(ids((await client.databases.query(named(db.id)).fetchAll()).resources), [db.id]);
  assert.deepEqual(ids((await db.containers.query(named("b c")).fetchAll()).resources), ["b c"]);

  const container = db.container("ü+%");
  const { resource } = await container.read();
  const geospatialConfig = { type: "Geometry" };
  const { resource: replaced } = await container.replace({ ...resource, defaultTtl: 60, geospatialConfig });
  assert.deepEqual(
    [replaced._rid, replaced.defaultTtl, replaced.geospatialConfig],
    [resource._rid, 60, geospatialConfig],
  );
  await fails(container.replace({ ...resource, partitionKey: { paths: ["/other"] } }), 400);
  await container.items.create({ id: "x", pk: 1 });
  assert.equal((await container.item("x", 1).read()).resource.id, "x");
  await db.delete();
  await fails(container.read(), 404);
});

test("offers are kept and replicated", async () => {
  const container = await newContainer({ throughput: 500 });
  const { resource, offer } = await container.readOffer();
  assert.equal(resource.content.offerThroughput, 500);
  await offer.replace({ ...resource, content: { offerThroughput: 900 } });
  assert.equal((await through(other, container).readOffer()).resource.content.offerThroughput, 900);

  const { database: shared } = await client.databases.create({ id: "node-shared", maxThroughput: 4000 });
  assert.equal((await shared.readOffer()).resource.content.offerAutopilotSettings.maxThroughput, 4000);
  const { container: sharing } = await shared.containers.create({ id: "c" });
  assert.equal((await sharing.readOffer()).resource, undefined);
});

test("what is not run is refused by name", async () => {
  const container = await newContainer();
  const { scripts } = container;
  const script = { id: "s", body: "function () {}" };
  await fails(scripts.storedProcedures.create(script), 400, /stored procedures/);
  await fails(scripts.storedProcedure("s").execute("a"), 400, /stored procedures/);
  await fails(scripts.triggers.create({ ...script, triggerType: "Pre", triggerOperation: "All" }), 400, /triggers/);
  await fails(scripts.userDefinedFunctions.create(script), 400, /user-defined functions/);
  await fails(all(container, "SELECT udf.tax(c.n) FROM c"), 400, /user-defined function/);
  await fails(database.users.create({ id: "u" }), 400, /users/);
  await fails(container.items.create({ id: "a", pk: "a" }, { preTriggerInclude: "s" }), 400, /triggers/);
  assert.deepEqual(await all(container, "SELECT * FROM c"), []);
  assert.deepEqual((await scripts.storedProcedures.readAll().fetchAll()).resources, []);
});

test("a container is dropped and made again under a live client", async () => {
  const container = await newContainer();
  await container.items.create({ id: "old", pk: "a" });
  await through(other, container).delete();
  await other.database(database.id).containers.create({ id: container.id, partitionKey: "/pk" });
  assert.equal((await container.item("old", "a").read()).statusCode, 404);
  await container.items.create({ id: "new", pk: "a" });
  assert.deepEqual(await all(container, "SELECT VALUE c.id FROM c ORDER BY c.id"), ["new"]);
});

test("a session reads its own writes on another node", async () => {
  const container = await newContainer();
  const session = new CosmosClient({ endpoint: process.env.COSMOS_OTHER_ENDPOINT, key, consistencyLevel: "Session" });
  for (let n = 0; n < 10; n++) {
    const { headers } = await container.items.upsert({ id: "a", pk: "a", n });
    const sessionToken = headers["x-ms-session-token"];
    assert.equal((await through(session, container).item("a", "a").read({ sessionToken })).resource.n, n);
  }
  await through(session, container).items.upsert({ id: "a", pk: "a", n: -1 });
  assert.equal((await through(session, container).item("a", "a").read()).resource.n, -1);
});
