import assert from "node:assert/strict";
import { api, container, scenario } from "./support.js";

scenario("changes arrive with the document before and after", async ({ open, see, named, click }) => {
  const path = await container("followed", ['{"id":"a","n":9007199254740993,"same":true}']);
  await open("feed/followed/things");
  await see("Following");
  await api("PUT", `${path}/docs/a`, '{"id":"a","n":"<b>bold</b>","same":true}');
  const marked = async (side, mark) => (await named("region", side).locator(mark).innerText()).trim();
  assert.equal(await marked("Before", "del"), '"n": 9007199254740993,');
  assert.equal(await marked("After", "ins"), '"n": "<b>bold</b>",');

  await click("Pause");
  await api("DELETE", `${path}/docs/a`);
  await see("2 changes");
  assert.equal(await named("button", /^delete/).count(), 0);
  await click("Resume");
  await see("No document", named("region", "After"));
  await named("combobox", "From").selectOption("beginning");
  await named("button", /^create/).waitFor();
});

scenario("a consumer group shows its lag", async ({ open, see, named }) => {
  const path = await container("grouped");
  await open("feed/grouped/things/groups");
  await see("No consumer groups");
  await api("GET", `${path}/feed?group=billing&follow=false`);
  await api("POST", `${path}/import`, '{"id":"a"}\n{"id":"b"}');
  await see("2 changes", named("row", /billing/));
});

scenario(
  "a table's versions and files are listed, and an old version is queried",
  async ({ open, see, named, click, follow }) => {
    const path = await container("travel", ['{"id":"a","state":"old"}']);
    const [{ lakeVersion, location }] = JSON.parse(await api("POST", `${path}/flush`)).containers;
    await api("PUT", `${path}/docs/a`, '{"id":"a","state":"new"}');
    await open("feed/travel/things/connect");
    await see(`pl.scan_delta("${location}")`);
    await see(`.load("${location}")`);
    await see(/psql postgresql:\/\/freshet@127\.0\.0\.1:\d+\/freshet/);
    await follow("Versions and files");
    await see("recent changes");
    await click("Sync now");
    await named("button", `Query version ${lakeVersion + 1}`).waitFor();
    await see(".parquet");
    await click(`Query version ${lakeVersion}`);
    await click("Run");
    await named("gridcell", "old").waitFor();
  },
);
