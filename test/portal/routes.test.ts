import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

await import("../../scripts/build-portal.ts");
const { portalRoutes } = await import("../../src/portal/index.ts");
const portal = portalRoutes();

test.each(["/", "/issues", "/issues/41", "/bundles/b_1/trace?from=node:a"])(
  "%s is the app, under a policy that allows nothing inline or foreign",
  async (path) => {
    const response = await portal.request(path);
    expect(response.headers.get("Content-Type")).toBe("text/html; charset=utf-8");
    expect(await response.text()).toContain('<div id="app">');

    const policy = response.headers.get("Content-Security-Policy");
    expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self'");
    expect(policy).not.toMatch(/unsafe|\*|https?:|data:/);
  },
);

test("each file that the page names is served, and not again while it is unchanged", async () => {
  const page = await (await portal.request("/")).text();
  const paths = [...page.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => path);
  expect(paths).toHaveLength(3);

  for (const path of paths) {
    const { status, headers } = await portal.request(path);
    const asking = (tag) => portal.request(path, { headers: { "If-None-Match": tag } });
    expect(status).toBe(200);
    expect((await asking(`W/${headers.get("ETag")}`)).status).toBe(304);
    expect((await asking('"older"')).status).toBe(200);
  }
});

test("the example is served byte for byte", async () => {
  const served = await (await portal.request("/assets/example.tar.gz")).arrayBuffer();
  expect(Buffer.from(served).equals(readFileSync("examples/node-ip-captured.tar.gz"))).toBe(true);
});

test.each(["/v2/bundles", "/issuesx", "/assets/constructor"])("%s is not found", async (path) => {
  expect((await portal.request(path)).status).toBe(404);
});
