// Runs on its own, against a follower of three nodes with TLS, and ends their leader.
import assert from "node:assert/strict";
import { api, closeWhenDone, container, eventually, scenario } from "./support.js";

scenario("a follower's console imports, edits and follows, and outlasts the leader", async (user) => {
  const { page, see, named, click, follow, write } = user;
  const path = await container("replicated");
  await page.goto(process.env.SIGN_IN_LINK);
  await see("No documents yet");
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("id,n\na,1\nb,2\n") });
  await click("Import");
  await click("Done");
  await named("gridcell", "a").click();
  await write("Document", '{"id":"a","n":10}');
  await click("Save");
  await named("gridcell", "10").waitFor();

  await follow("Feed and lake");
  await named("combobox", "From").selectOption("beginning");
  await see('"n": 10', named("region", "After"));
  await follow("Connect");
  await see("sslmode=verify-full");
  await follow("Monitor");
  await see("voter", named("row", /this one/));
  await see("Healthy");

  await follow("SQL");
  await write("SQL", "SELECT 'all' AS what, sum(n) AS total FROM replicated.things");
  await click("Run");
  await click("Chart");
  await page.getByLabel("Live").check();
  await named("img", /the last 12$/).waitFor();
  process.kill(Number(process.env.LEADER_PID), "SIGKILL");
  await eventually(() => api("PUT", `${path}/docs/b`, '{"id":"b","n":20}'));
  await named("img", /the last 30$/).waitFor();

  await follow("Monitor");
  await see("Needs attention");
  await see("silent", named("region", "Nodes"));
  assert.match(await page.getByRole("alert").innerText(), /does not answer/);
});

await closeWhenDone();
