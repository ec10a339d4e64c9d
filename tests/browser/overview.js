// The list, by keyboard, in the dark, on a phone, and without its server.
import assert from "node:assert/strict";
import { given, names, sees, shoot, visit } from "./session.js";

const link = `#/khcheck/${given.namespace}/markup`;
const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
let light;

await visit("/ui/", async (page) => {
  await sees(page, "h1", "2 checks are failing");
  await sees(page, "#master", "kh-a");
  const listed = await names(page);
  assert.deepEqual(listed.slice(0, 2), ["markup", "slow"]);
  assert.equal(listed.length, 100);
  await sees(page, "#more", `${given.checks - 100} left`);
  await sees(page, ".why", given.markup);
  await sees(page, ".why", "Failing for");
  await sees(page, ".mark", "suspended");
  assert.equal(await page.locator("main img, main script").count(), 0);
  light = await background(page);
  await shoot(page, "many");

  await page.getByLabel("Namespace").selectOption(given.otherNamespace);
  assert.deepEqual(await names(page), ["slow"]);
  await page.reload();
  await sees(page, ".row", "slow");
  assert.deepEqual(await names(page), ["slow"]);
  await page.getByLabel("Namespace").selectOption("");

  await page.locator("h1").click();
  await page.keyboard.press("/");
  await page.keyboard.type("MARK");
  await page.keyboard.press("ArrowDown");
  await page.waitForResponse(/ui\/checks/);
  await page.keyboard.press("Enter");
  await sees(page, ".errors", given.markup);
  assert.ok(page.url().endsWith(link));
  await page.keyboard.press("Escape");
  await page.locator(`.row[href="${link}"]:focus`).waitFor();

  await page.route(/ui\/checks/, (route) => route.abort());
  await sees(page, "h1", "cannot be reached");
});

const phone = { viewport: { width: 375, height: 720 }, colorScheme: "dark" };
await visit(`/ui${link}`, async (page) => {
  const fits = () => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
  await sees(page, "#title", "markup");
  assert.notEqual(await background(page), light);
  assert.ok(await fits());
  await shoot(page, "phone-detail");
  await page.getByRole("link", { name: "Close" }).click();
  await sees(page, ".row", "slow");
  assert.ok(await fits());
  await shoot(page, "phone-list");
}, phone);
