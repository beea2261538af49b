import assert from "node:assert/strict";
import { api, container, eventually, scenario } from "./support.js";

const markup = "<img src=x onerror=alert(1)>";

scenario(
  "a container and a document are made, edited with every digit kept, and deleted",
  async ({ page, open, click, write, see, named }) => {
    await open("data");
    await click("New container");
    await page.getByLabel(/^Database/).fill("made here");
    await page.getByLabel("Name", { exact: true }).fill("select");
    await page.getByLabel(/^Partition key/).fill("/owner/name");
    await click("Create");
    await see("No documents yet");

    const own = `{"id":"é #1?","owner":{"name":"Zoë 😀"},"big":123456789012345678901234567890,"price":1.10,"2":"${markup}","1":{},"__proto__":[1e400]`;
    await click("New document");
    await write("Document", `${own},`);
    await click("Save");
    await page.getByRole("dialog").getByRole("alert").waitFor();
    await write("Document", `${own}}`);
    await click("Save");
    await named("gridcell", markup).click();

    await named("textbox", "Document").focus();
    await page.keyboard.press("Control+End");
    await page.keyboard.press("ArrowLeft");
    await page.keyboard.insertText(',"edited":9007199254740993');
    await page.keyboard.press("Control+Enter");
    await named("gridcell", "9007199254740993").waitFor();
    const stored = await api("GET", "/dbs/made%20here/colls/select/export");
    assert.ok(stored.startsWith(`${own},"edited":9007199254740993,"_rid"`), stored);

    await click("Query this");
    await click("Run");
    await named("gridcell", "123456789012345678901234567890").waitFor();
    await page.goBack();
    await named("grid", "Documents").press("Enter");
    await click("Delete");
    await see("No documents yet");
  },
);

scenario(
  "an edit of a document that has moved shows the conflict",
  async ({ page, open, click, write, see, named }) => {
    const path = await container("conflict", ['{"id":"a","n":1}']);
    await open("data/conflict/things");
    await named("gridcell", "a").click();
    await api("PUT", `${path}/docs/a`, '{"id":"a","n":"theirs"}');
    await write("Document", '{"id":"a","n":"mine"}');
    await click("Save");
    await see('"n": "theirs"', named("region", "Stored now"));
    assert.match(await api("GET", `${path}/docs/a`), /theirs/);
    await page.keyboard.press("Escape");
    await named("gridcell", "theirs").click();
    await api("PUT", `${path}/docs/a`, '{"id":"a","n":"theirs again"}');
    await write("Document", '{"id":"a","n":"mine"}');
    await click("Save");
    await click("Overwrite it with mine");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert.match(await api("GET", `${path}/docs/a`), /mine/);
  },
);

scenario("escaped letters are spelled out, and an edit keeps every value", async ({ open, click, named, see }) => {
  const kept = String.raw`\\u00e9 \u0022 \u202e \u3164`;
  const path = await container("escaped", [
    String.raw`{"id":"a","to":{"name":"Zo\u00eb \u6771 \ud83d\ude00 ${kept}"}}`,
  ]);
  const before = JSON.parse(await api("GET", `${path}/docs/a`));
  await open("data/escaped/things");
  await named("gridcell", /Zoë 東 😀/).click();
  await see(`"Zoë 東 😀 ${kept}"`, named("textbox", "Document"));
  await click("Save");
  await named("dialog", "a").waitFor({ state: "detached" });
  assert.deepEqual(JSON.parse(await api("GET", `${path}/docs/a`)).to, before.to);
});

scenario("ids that a browser would take for folders name their own documents", async ({ open, click, named, see }) => {
  const path = await container("dots", ['{"id":".."}']);
  await open("data/dots/things");
  await named("gridcell", "..").click();
  await click("Delete");
  await see("No documents yet");
  await api("GET", path);
});

scenario("documents are paged, filtered and opened by keyboard", async ({ page, open, click, see, named }) => {
  await container(
    "browse",
    Array.from({ length: 150 }, (_, n) => JSON.stringify({ id: `d${n}`, n })),
  );
  await open("data/browse/things");
  await see("The first 100");
  await click("Load more");
  await see("150 documents", page.getByRole("status"));
  await page.getByLabel("Filter").fill("c.n > n");
  await page.keyboard.press("Enter");
  await see("at column 7", page.getByRole("alert"));
  await page.getByLabel("Filter").fill("SELECT * FROM c WHERE c.n > 146 ORDER BY c.n DESC");
  await page.keyboard.press("Enter");
  await see(/^3 documents/);
  for (const key of ["Tab", "Tab", "Tab", "Tab", "Tab", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await named("dialog", "d148").waitFor();
  await page.keyboard.press("Escape");
  await eventually(async () => assert.equal(await page.evaluate(() => document.activeElement.role), "grid"));
});

scenario(
  "a dropped file goes through the importer, which asks when it is in doubt",
  async ({ page, open, click, see, named }) => {
    const path = await container("dropped");
    await open("data/dropped/things");
    await see("No documents yet");
    const dataTransfer = await page.evaluateHandle(() => {
      const transfer = new DataTransfer();
      transfer.items.add(new File(["id;zip;price\na;007;12,5\nb;010;3,25\nc;too;many;cells\n"], "prices.csv"));
      transfer.items.add(new File(['{"id":"second file"}'], "more.json"));
      return transfer;
    });
    await page.locator("main").dispatchEvent("drop", { dataTransfer });
    await page.getByLabel("Skip bad records").check();
    await click("Import");
    await see(/^prices\.csv.*--decimal/s, page.getByRole("alert"));
    await page.getByText("More options").click();
    await page.getByLabel("Decimal mark").selectOption("comma");
    await click("Import");
    await see("2 documents stored; 1 record skipped");
    assert.equal(await named("progressbar", "Progress").getAttribute("value"), "1");
    await click("Done");
    await click("Import", named("dialog", "Import more.json"));
    await click("Done");
    await named("gridcell", "second file").waitFor();
    await named("gridcell", "007").waitFor();
    assert.match(await api("GET", `${path}/docs/a`), /"zip":"007","price":12.5/);
  },
);

scenario("the schema names the cause of a widening, and pins", async ({ page, open, click, see }) => {
  await container("typed", ['{"id":"a","total":1}', '{"id":"culprit","total":"n/a"}']);
  await open("data/typed/things/schema");
  const row = page.getByRole("row").filter({ hasText: "total" });
  await see("culprit", row);
  await click("Pin /total");
  await page.getByLabel(/^Type/).fill("decimal(9,2)");
  await click("Pin");
  await see("decimal(9,2)", row);
  await see("1 misfit", row);
  await click("Unpin");
  await see(/^string$/, row);
});

scenario(
  "settings are saved with the members that the form lacks, and a container is dropped",
  async ({ page, open, click, see }) => {
    const path = await container("set", [], { lake: { bloomFilters: ["/email"] } });
    await open("data/set/things/settings");
    await page.getByLabel("Time to live").fill("3600");
    await page.getByLabel("Time travel").fill("60");
    await click("Save settings");
    await see(/^Saved$/);
    const { defaultTtl, lake } = JSON.parse(await api("GET", path));
    assert.deepEqual([defaultTtl, lake.timeTravelSeconds, lake.bloomFilters], [3600, 60, ["/email"]]);
    await click("Drop container");
    await page.getByLabel("Type its name").fill("things");
    await click("Drop");
    await eventually(async () => assert.doesNotMatch(await api("GET", "/dbs/set/colls"), /things/));
  },
);

scenario("views and the files of data sources are listed and queried", async ({ open, click, follow, see, named }) => {
  await api("POST", "/sql", '{"sql":"CREATE VIEW answer AS SELECT 42 AS meaning"}');
  await open("data");
  await follow("answer");
  await see("meaning", named("region", "Columns"));
  await follow("taxi");
  await click("Query this", named("row", /zones/));
  await click("Run");
  await named("gridcell", "Bronx").waitFor();
});
