import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { CosmosClient } from "@azure/cosmos";

export const { COSMOS_ENDPOINT: endpoint, COSMOS_KEY: key } = process.env;

export const client = new CosmosClient(`AccountEndpoint=${endpoint};AccountKey=${key};`);
export const other = new CosmosClient({ endpoint: process.env.COSMOS_OTHER_ENDPOINT, key });
export const { database } = await client.databases.createIfNotExists({ id: "node" });

export async function newContainer(definition = {}) {
  const body = { id: randomUUID(), partitionKey: { paths: ["/pk"] }, ...definition };
  return (await database.containers.create(body)).container;
}

export const through = (someClient, container) => someClient.database(database.id).container(container.id);

export const range = (count) => Array.from({ length: count }, (_, n) => n);

export const ids = (items) => items.map((item) => item.id);

/** Makes a container with the items n = 0 to 24, under five keys. */
export async function numbers() {
  const container = await newContainer();
  await Promise.all(
    range(25).map((n) => container.items.create({ id: `i${n}`, pk: `k${n % 5}`, n, tags: [n % 2, "all"], at: { n } })),
  );
  return container;
}

export const all = async (container, query, options) =>
  (await container.items.query(query, options).fetchAll()).resources;

export const fails = (promise, code, message = /./) =>
  assert.rejects(promise, (error) => {
    assert.equal(error.code, code, error.message);
    assert.match(error.message, message);
    return true;
  });

export async function eventually(condition) {
  for (const deadline = Date.now() + 60_000; !(await condition()); ) {
    assert.ok(Date.now() < deadline, `gave up waiting for ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

export async function restart() {
  const response = await fetch(process.env.COSMOS_RESTART_URL, { method: "POST" });
  assert.ok(response.ok, await response.text());
}
