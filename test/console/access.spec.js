import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { api, container, eventually, key, scenario, url } from "./support.js";

scenario("the printed link signs in once, and an empty node says what to do", async ({ page, see, click }) => {
  await page.goto(process.env.SIGN_IN_LINK);
  await see("No containers yet");
  assert.equal(page.url(), `${url}/console/#/data`);
  await page.reload();
  await click("Sign out");
  await see("Sign in to Freshet");
  assert.ok(
    !(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage, document.cookie]))).includes(key),
  );
  await page.goto(process.env.SIGN_IN_LINK);
  await see("has been used");
});

scenario("nothing is read until a right key is given", async ({ page, see }) => {
  const asked = [];
  page.on("request", (request) => asked.push(new URL(request.url()).pathname));
  await page.goto(`${url}/console`);
  await page.getByLabel("Key").fill("d3Jvbmc=");
  await page.keyboard.press("Enter");
  await see("not one of this cluster's keys");
  assert.deepEqual(
    asked.filter((path) => !path.startsWith("/console")),
    [],
  );
});

scenario(
  "a limited key sees only its database, changes nothing, and ends when revoked",
  async ({ page, open, see, named, follow }) => {
    await container("mine", ['{"id":"visible"}']);
    await container("theirs");
    const { secret } = JSON.parse(await api("POST", "/keys", '{"name":"reader","readOnly":true,"database":"mine"}'));
    await open("data", secret);
    await see("visible");
    assert.doesNotMatch(await page.locator("body").innerText(), /theirs|taxi|New document|Import/);
    await follow("Monitor");
    await see("leader", named("region", "Nodes"));
    assert.equal(await page.getByRole("alert").count(), 0);
    await api("DELETE", "/keys/reader");
    await see("Sign in to Freshet");
  },
);

scenario("a link that is pasted into a signed-in tab changes the key", async ({ page, open, see }) => {
  const { secret } = JSON.parse(await api("POST", "/keys", '{"name":"visitor","readOnly":true}'));
  const { path } = JSON.parse(await api("POST", "/console/api/link", "", { Authorization: `Bearer ${secret}` }));
  await open("sql");
  await page.goto(url + path);
  await see("visitor");
});

scenario("the theme follows the system until one is chosen", async ({ page, open, click }) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await open("data");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  await eventually(async () => assert.notEqual(await background(), light));
  await click("Light theme");
  await page.reload();
  assert.equal(await background(), light);
});

scenario("a page of another origin has no use of a signed-in browser", async ({ page, open }) => {
  await open("data");
  const site = createServer((_, response) =>
    response.writeHead(200, { "Content-Type": "text/html" }).end(`<iframe src="${url}/console/"></iframe>`),
  );
  await once(site.listen(0, "127.0.0.1"), "listening");
  try {
    const other = await page.context().newPage();
    const refused = other.waitForEvent("console", (message) => message.text().includes("frame-ancestors"));
    await other.goto(`http://127.0.0.1:${site.address().port}`);
    await refused;
    await other.evaluate(
      (node) =>
        fetch(`${node}/dbs`, {
          method: "POST",
          body: '{"id":"forged"}',
          mode: "no-cors",
          credentials: "include",
        }).catch(() => {}),
      url,
    );
    assert.doesNotMatch(await api("GET", "/dbs"), /forged/);
  } finally {
    site.closeAllConnections();
    site.close();
  }
});
