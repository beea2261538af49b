import assert from "node:assert/strict";
import { api, container, eventually, scenario } from "./support.js";

scenario(
  "the monitor plots writes and lag, shows nodes and budgets, and cancels a query",
  async ({ open, see, named, click }) => {
    const path = await container("watched");
    await api("PATCH", "/budget", '{"month":5000000000000}');
    await open("monitor");
    await see("leader", named("region", "Nodes"));
    await see("5 TB", named("region", "SQL budgets"));
    await eventually(async () => {
      await api("POST", `${path}/docs`, '{"id":"a"}', { "x-ms-documentdb-is-upsert": "true" });
      for (const plot of ["Writes", "Write latency", "Sync lag"]) {
        assert.ok(Number.parseFloat(await named("region", plot).locator("strong").innerText()) > 0, plot);
      }
    });

    const ended = assert.rejects(
      api("POST", "/sql", '{"sql":"SELECT sum(hash(range)) AS runaway FROM range(1000000000000)"}'),
    );
    await click("Cancel", named("row", /runaway/));
    await ended;
    await see("cancelled", named("row", /runaway/));
  },
);
