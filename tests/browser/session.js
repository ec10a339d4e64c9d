// Opens the web page in Chromium. A scene fails on any script error, policy violation or outside request.
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

export const given = JSON.parse(process.argv[2]);

export async function visit(path, scene, options = {}) {
  const browser = await chromium.launch({
    executablePath: given.chromium,
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
  });
  try {
    const context = await browser.newContext({ viewport: { width: 1360, height: 860 }, ...options });
    context.setDefaultTimeout(60000 * given.patience);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
    page.on(
      "request",
      (request) => request.url().replace("blob:", "").startsWith(given.url) || faults.push(request.url()),
    );
    await page.goto(given.url + path);
    await scene(page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

export const names = (page) => page.locator(".row .identity b").allTextContents();

export const sees = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

export async function signIn(page, token) {
  await page.getByLabel("your own Kubernetes token").fill(token);
  await page.keyboard.press("Enter");
}

export async function shoot(page, name) {
  if (given.screenshots) await page.screenshot({ path: `${given.screenshots}/${name}.png` });
}
