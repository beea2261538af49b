import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { chromium } from "playwright-core";

export const { FRESHET_URL: url, FRESHET_KEY: key } = process.env;
const patience = Number(process.env.PATIENCE_MS ?? 60_000);

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});
const scenarios = [];

/** Node's own after() would wait for the event loop to empty, which the browser prevents. */
export async function closeWhenDone() {
  await Promise.all(scenarios);
  await browser.close();
}

/** Calls the node as an application would, and returns the answer's text. */
export async function api(method, path, body, headers = {}) {
  const response = await fetch(url + path, { method, body, headers: { Authorization: `Bearer ${key}`, ...headers } });
  const text = await response.text();
  assert.ok(response.ok, `${method} ${path}: ${text}`);
  return text;
}

/** Makes the container things in a new database, and returns its path. */
export async function container(database, documents = [], definition = {}) {
  const path = `/dbs/${encodeURIComponent(database)}/colls/things`;
  await api("POST", "/dbs", JSON.stringify({ id: database }));
  await api("POST", path.slice(0, -"/things".length), JSON.stringify({ id: "things", ...definition }));
  await api("POST", `${path}/import`, documents.join("\n"));
  return path;
}

export async function eventually(check) {
  for (const deadline = Date.now() + patience; ; await pause(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

function userOf(page) {
  const named = (role, name, within = page) => within.getByRole(role, { name, exact: true });
  return {
    page,
    named,
    click: (name, within) => named("button", name, within).click(),
    follow: (name) => named("link", name).click(),
    see: (text, within = page) => within.getByText(text).first().waitFor(),
    async open(place, secret = key) {
      await page.goto(`${url}/console/#/${place}`);
      await page.getByLabel("Key", { exact: true }).fill(secret);
      await page.keyboard.press("Enter");
      await named("navigation", "Pages").waitFor();
    },
    async write(editor, text) {
      await named("textbox", editor).focus();
      await page.keyboard.press("Control+a");
      await page.keyboard.insertText(text);
    },
  };
}

/** A test in a new browser profile. It fails if the page throws, breaks its policy or calls anything but its node. */
export function scenario(name, steps) {
  const done = test(name, async () => {
    const context = await browser.newContext({
      viewport: { width: 1360, height: 800 },
      colorScheme: "light",
      ignoreHTTPSErrors: true, // the cluster's certificate is its own
    });
    context.setDefaultTimeout(patience);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (message) =>
        message.type() === "error" &&
        !message.text().startsWith("Failed to load resource") &&
        faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => (!request.url().startsWith(url) || request.url().includes(key)) && faults.push(request.url()),
    );
    page.on("dialog", (dialog) => (dialog.type() === "confirm" ? dialog.accept() : faults.push(dialog.message())));
    try {
      await steps(userOf(page));
      assert.deepEqual(faults, []);
    } catch (error) {
      console.log(`In "${name}", the page shows:\n${await page.locator("body").innerText()}`, faults);
      throw error;
    } finally {
      await context.close();
    }
  });
  scenarios.push(done);
}
