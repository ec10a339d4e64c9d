// Blocked checks are listed under their cause.
import assert from "node:assert/strict";
import { given, names, sees, shoot, visit } from "./session.js";

await visit("/ui", async (page) => {
  await sees(page, ".row.blocked", /Blocked by \S+\/gateway/);
  assert.deepEqual((await names(page)).slice(0, given.order.length), given.order);
  await shoot(page, "blocked");
});
