// What goes wrong between the page, its reader and its server.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { given, names, sees, signIn, visit } from "./session.js";

const linkTo = (name) => `#/khcheck/${given.namespace}/${name}`;
const focused = (page, name) => page.locator(`.row[href="${linkTo(name)}"]:focus`).waitFor();
const overview = /ui\/checks$/;

await visit("/ui?q=unconfirmed", async (page) => {
  await sees(page, ".why", "Unconfirmed: 1 of 3 failures");
  assert.deepEqual(await names(page), ["shaky"]);
  await sees(page, "#found", `1 of ${given.checks} match: 1 unconfirmed`);
  await sees(page, "#tally", `In the namespace ${given.namespace}: 1 failing · 1 unconfirmed`);

  await page.locator(".row").click();
  await sees(page, ".errors.warning", 'spec.timeout is "1d"');
  await page.getByLabel("Search").fill("cron");
  assert.deepEqual(await names(page), ["nightly"]);
  await page.goBack();
  await focused(page, "shaky");
  assert.equal(await page.getByLabel("Search").inputValue(), "unconfirmed");
  assert.deepEqual(await names(page), ["shaky"]);

  await page.getByLabel("Search").fill("paused");
  for (let row = 0; row <= 100; ++row) await page.keyboard.press("ArrowDown");
  await focused(page, "paused-100");

  // As `kubectl proxy` answers for a Service with no endpoints, and a login page for anything.
  for (const answer of [{ status: 503, json: { kind: "Status" } }, { json: {} }, { body: "<h1>Log in</h1>" }]) {
    await page.route(overview, (route) => route.fulfill(answer));
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await sees(page, "#verdict.warning h1", "cannot be reached");
    await page.unroute(overview);
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await sees(page, "h1", "1 check is failing");
  }
});

await visit(`/ui${linkTo("shop")}`, async (page) => {
  await page.locator("#title:focus").waitFor();
  await sees(page, ".incidents", "exit code 3");
  await signIn(page, "tökén");
  await sees(page, "#answer", "That is no token");
  await signIn(page, given.weakToken);
  await sees(page, "#log-state", /cannot get resource "pods\/log".*kuberhealthy-on-call/);
  await page.getByRole("button", { name: "Forget my token" }).click();
  await signIn(page, `Bearer ${given.token}`);

  await sees(page, "#log", `red ${given.failedPod}/setup`);
  assert.match(await page.locator("#log").textContent(), /^\[earlier lines are in the download\]\n[\w\s/-]+$/);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByText("Download", { exact: true }).click(),
  ]);
  assert.ok((await readFile(await download.path(), "utf8")).startsWith("line 0\n"));

  await page.getByLabel("Pod", { exact: true }).selectOption("*");
  await sees(page, "#log", `${given.newestPod}/`);
  await page.getByLabel("Container").selectOption("setup");
  await sees(page, "#log", `${given.newestPod}/setup`);
  await page.route(/api\/logs/, (route) => route.abort());
  await sees(page, "#log-state", "cut off");
  await page.unroute(/api\/logs/);
  await sees(page, "#log-state", "Following");

  for (let count = 0; count < 6; ++count) {
    const tab = await page.context().newPage();
    await tab.goto(page.url());
    await signIn(tab, given.token);
    await tab.getByLabel("Pod", { exact: true }).selectOption("*");
    await sees(tab, "#log-state", "Following");
  }
  await Promise.all(
    page
      .context()
      .pages()
      .map((tab) => tab.waitForResponse(overview)),
  );

  let asked = 0;
  page.on("request", (request) => (asked += request.url().includes("api/run") ? 1 : 0));
  await page.goto(`${given.url}/ui${linkTo("nightly")}`);
  await sees(page, "dd", "0 3 29 2 *");
  await page.getByRole("button", { name: "Run now" }).dblclick({ delay: 100 });
  await sees(page, "#answer", "Asked to run");
  assert.equal(asked, 1);
});
