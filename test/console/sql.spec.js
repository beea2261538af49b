import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { api, container, eventually, scenario } from "./support.js";

async function run({ write, page }, sql) {
  await write("SQL", sql);
  await page.keyboard.press("Control+Enter");
}

scenario("tables and nested columns are completed, and an error is marked at its place", async (user) => {
  const { page, open, named, see, write } = user;
  await container("complete", ['{"id":"a","customer":{"hometown":"Oslo"}}']);
  await open("sql");
  await named("button", "complete.things").waitFor();
  await write("SQL", "FROM ");
  await page.keyboard.type("complete.th");
  await named("option", /^complete\.things/).click();
  await page.keyboard.type(" SELECT customer.ho");
  await named("option", /^customer\.hometown/).click();
  await page.keyboard.press("Control+Enter");
  await named("gridcell", "Oslo").waitFor();

  await run(user, `SELECT id,\n\t'${"😀".repeat(70)}', custmer, id\nFROM complete.things`);
  await see('no column "custmer"');
  await eventually(async () => assert.equal(await page.locator(".cm-lintRange-error").innerText(), "custmer"));
  await run(user, "SELECT 1 FROM complete.things, complete.thing");
  await eventually(async () => assert.equal(await page.locator(".cm-lintRange-error").innerText(), "complete.thing"));
  await run(user, "SELECT CASE WHEN range < 3000000 THEN 1 ELSE error('too late') END FROM range(4000000)");
  await see("too late", page.getByRole("alert"));
});

scenario("100,000 rows are drawn a screenful at a time, and nested values unfold", async (user) => {
  const { page, open, named, see } = user;
  await open("sql");
  await run(
    user,
    "SELECT range + 9007199254740993 AS n, {a: {b: {c: ['deep', '<b>' || range]}}} AS nested FROM range(100000)",
  );
  await see("100,000 rows");
  await named("grid", "Result").press("End");
  await named("gridcell", "9007199254840992").waitFor();
  assert.ok((await page.getByRole("row").count()) < 100);
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  const row = named("dialog", "Row 100,000");
  await row.getByText("b", { exact: true }).click();
  await row.getByText("c", { exact: true }).click();
  await see("<b>99999", row);
});

scenario("1,000 columns are drawn a screenful at a time too", async (user) => {
  const { page, open, named, see } = user;
  await open("sql");
  await run(user, `SELECT ${Array.from({ length: 1000 }, (_, n) => `'v${n}' AS c${n}`)}`);
  await named("gridcell", "v0").waitFor();
  assert.ok((await page.getByRole("gridcell").count()) < 50);
  const grid = named("grid", "Result");
  await grid.evaluate((element) => element.scrollBy(element.scrollWidth, 0));
  await named("gridcell", "v999").waitFor();
  const [cell, head, frame] = await Promise.all(
    [named("gridcell", "v999"), named("columnheader", /^c999/), grid].map((part) => part.boundingBox()),
  );
  assert.equal(cell.x, head.x);
  assert.ok(Math.abs(cell.x + cell.width - frame.x - frame.width) < 20);
  await grid.press("ArrowRight");
  await see(/^v1$/, grid);
  await grid.press("ArrowRight");
  const outlined = (cells) =>
    cells.filter((c) => getComputedStyle(c).outlineStyle !== "none").map((c) => c.textContent);
  await eventually(async () => assert.deepEqual(await page.getByRole("gridcell").evaluateAll(outlined), ["v2"]));
});

scenario("the chosen engine gets the statement, and a result's notes are shown", async (user) => {
  await user.open("sql");
  await run(user, "FROM OPENROWSET(BULK 'sums.csv', DATA_SOURCE = 'taxi')");
  await user.see(/sums\.csv.*total/i, user.named("region", "Results"));
  await user.page.getByLabel("Engine").selectOption("spark");
  await run(user, "SELECT 'elsewhere'");
  await eventually(async () =>
    assert.equal(JSON.parse(await api("GET", "/queries")).find(({ sql }) => sql.includes("elsewhere")).engine, "spark"),
  );
});

scenario("a result that is too long is cut at a whole row, and says so", async (user) => {
  await user.open("sql");
  await run(user, "SELECT range AS n, repeat('x', 100000) FROM range(5000)");
  await user.see(/Only the first 1,3\d\d rows/);
});

scenario("cancelling stops the query on the node", async (user) => {
  const state = async () => JSON.parse(await api("GET", "/queries")).find(({ sql }) => sql.includes("endless"))?.state;
  await user.open("sql");
  await run(user, "SELECT sum(hash(range)) AS endless FROM range(1000000000000)");
  await eventually(async () => assert.equal(await state(), "running"));
  await user.click("Cancel");
  await user.see("The query was cancelled");
  await eventually(async () => assert.equal(await state(), "cancelled"));
});

scenario("the CSV keeps digits and runs no formula, and the plan is shown", async (user) => {
  const { page, open, click, see } = user;
  await open("sql");
  await run(user, `SELECT '=1+1' AS "@name", 9007199254740993 AS big FROM range(1)`);
  const [download] = await Promise.all([page.waitForEvent("download"), click("Download CSV")]);
  assert.deepEqual((await text(await download.createReadStream())).trim().split(/\r?\n/), [
    `"'@name",big`,
    `"'=1+1",9007199254740993`,
  ]);
  await click("Plan");
  await see(/projection/i);
});

scenario("each kind of chart is drawn, and a live one follows the writes", async (user) => {
  const { page, open, click, named } = user;
  const path = await container("charted", [
    '{"id":"a","day":"2027-01-01","n":1}',
    '{"id":"b","day":"2027-01-02","n":5}',
  ]);
  await open("sql");
  await run(user, "SELECT day, sum(n) AS sold FROM charted.things GROUP BY day ORDER BY day");
  await click("Chart");
  const pictures = new Set();
  for (const kind of ["bar", "scatter", "line"]) {
    await page.getByLabel("Kind").selectOption(kind);
    const canvas = named("img", `A ${kind} chart by day. sold: 2 points, the last 5`).locator("canvas");
    await eventually(async () =>
      assert.ok(
        await canvas.evaluate((c) => c.getContext("2d").getImageData(0, 0, c.width, c.height).data.some(Boolean)),
      ),
    );
    pictures.add(await canvas.evaluate((c) => c.toDataURL()));
  }
  assert.equal(pictures.size, 3);
  await page.getByLabel("Live").check();
  for (const n of [3, 4]) {
    await api("POST", `${path}/docs`, JSON.stringify({ id: `day ${n}`, day: `2027-01-0${n}`, n }));
    await named("img", `A line chart by day. sold: ${n} points, the last ${n}`).waitFor();
  }
});

scenario("a result with a column of groups is drawn as a series for each", async (user) => {
  const { page, open, click, named, see } = user;
  await open("sql");
  await run(user, "FROM (VALUES ('Mon', 'tea', 1), ('Mon', 'jam', 2), ('Tue', 'jam', 3)) sales(day, item, sold)");
  await click("Chart");
  await named("img", "A bar chart by day. jam: 2 points, the last 3; tea: 1 points, the last 1").waitFor();
  await page.getByLabel("Split by").selectOption("");
  await named("img", "A bar chart by day. sold: 3 points, the last 3").waitFor();
  await run(user, "SELECT range // 8 AS x, 'g' || range % 8 AS g, range AS y FROM range(16)");
  await see("Only 6 of 8 series are drawn");
});

scenario("a live chart keeps its picture through an error, and goes on", async (user) => {
  const { page, open, click, named, see } = user;
  const path = await container("flaky", ['{"id":"a","n":1}']);
  await open("sql");
  await run(user, "SELECT id, CASE WHEN n > 0 THEN n ELSE error('not now') END AS n FROM flaky.things");
  await click("Chart");
  await page.getByLabel("Live").check();
  await api("PUT", `${path}/docs/a`, '{"id":"a","n":0}');
  await see("not now", page.getByRole("alert"));
  await named("img", /the last 1$/).waitFor();
  await api("PUT", `${path}/docs/a`, '{"id":"a","n":2}');
  await named("img", /the last 2$/).waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);
});

scenario("typing replaces a selection, and a bracket goes around it", async ({ page, open, write, named }) => {
  await open("sql");
  await write("SQL", "SELECT 'highlighted'");
  for (const text of ["12", "("]) {
    await page.keyboard.press("Control+a");
    await page.keyboard.type(text);
  }
  assert.equal(await named("textbox", "SQL").innerText(), "(12)");
});

scenario("tabs, history and saved queries outlast a reload, and only the saved a sign-out", async (user) => {
  const { page, open, click, named, see } = user;
  await open("sql");
  await run(user, "SELECT 'first'");
  await click("Save query");
  await page.getByLabel(/^Name/).fill("Keeper");
  await click("Save");
  await click("New tab");
  await run(user, "SELECT 'second'");
  await named("gridcell", "second").waitFor();
  await click("Keeper", named("navigation", "Tabs"));
  await named("gridcell", "first").waitFor();

  await page.reload();
  await see("SELECT 'second'", named("textbox", "SQL"));
  await click("SELECT 'first'");
  await see("SELECT 'first'", named("textbox", "SQL"));
  await click("Sign out");
  await see("Sign in to Freshet");
  await open("sql");
  await see("Nothing has been run yet");
  await click("Keeper");
  await see("SELECT 'first'", named("textbox", "SQL"));
});
