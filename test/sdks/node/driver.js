// The benchmark's driver of the Node SDK: see ../doc.go.
import { createInterface } from "node:readline";
import { CosmosClient } from "@azure/cosmos";

const client = new CosmosClient({ endpoint: process.env.COSMOS_ENDPOINT, key: process.env.COSMOS_KEY });
const container = client.database(process.env.COSMOS_DATABASE).container(process.env.COSMOS_CONTAINER);

const operations = {
  read: async ({ id }) => [(await container.item(id, id).read()).resource],
  upsert: async ({ document }) => [(await container.items.upsert(document)).resource],
  query: async ({ query, pageSize }) =>
    (await container.items.query(query, { maxItemCount: pageSize }).fetchAll()).resources,
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const start = process.hrtime.bigint();
  const documents = await operations[request.operation](request);
  console.log(JSON.stringify({ nanoseconds: Number(process.hrtime.bigint() - start), documents }));
}
