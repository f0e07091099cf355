// Retakes docs/images/report.png: the example bundle's report, in Chromium.
// usage: tsx scripts/screenshot.ts [CLI]     (by default dist/cli.js, so build first)
import { launchChromium } from "../test/browser/chromium.ts";
import { startNode } from "../test/server/support/node-server.ts";

const browser = await launchChromium();
const server = await startNode(process.argv[2] ?? "dist/cli.js");

try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 874 } });
  await page.goto(server.url);
  await page.getByRole("button", { name: "Analyse the example bundle" }).click();
  await page.getByRole("article").first().waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: "docs/images/report.png" });
} finally {
  await browser.close();
  await server.stop();
}
