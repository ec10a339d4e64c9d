// A check with targets and numbers.
import assert from "node:assert/strict";
import { given, sees, shoot, visit } from "./session.js";

await visit("/ui", async (page) => {
  await page.locator(".row", { hasText: "1 of 3 targets failing" }).click();
  await sees(page, ".targets li", "duration_seconds 0.25");
  assert.deepEqual(await page.locator(".targets b").allTextContents(), ["zoo", given.odd, "front"]);
  await sees(page, "#measurements", "queue_depth 7");
  await sees(page, "#measurements", "left out: 1");
  await shoot(page, "targets");
});
