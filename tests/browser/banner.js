// A page that has nothing true to be calm about.
import { given, sees, visit } from "./session.js";

await visit(`/ui${given.link}`, async (page) => {
  await sees(page, "#verdict.warning h1", given.headline);
  await page.locator("#access-off:not([hidden])").waitFor();
});
