import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { archiveOf, captureFiles, faultOf, RULE } from "../server/support/captures.ts";
import { openPortal, see } from "./portal.ts";

const EXAMPLE = readFileSync("examples/node-ip-captured.tar.gz");

/** Every kind of page, for a bundle with a fault and another to compare it with. */
function pagesOf(bundle, other, from: string, to: string): string[] {
  const { evidence, issue } = faultOf(bundle);
  const report = `/bundles/${bundle.id}`;
  const { path: file, line } = evidence[0];

  return [
    report,
    `${report}?${new URLSearchParams({ in: bundle.id, file, line })}`,
    `${report}/reachability`,
    `${report}/trace?${new URLSearchParams({ from, to })}`,
    `${report}/files`,
    `${report}/compare?with=${other.id}`,
    `/bundles/${other.id}`,
    "/issues?status=all",
    `/issues/${issue.id}`,
    "/bundles",
    "/clusters",
    `/clusters/${bundle.cluster.id}`,
    "/patterns",
    "/tokens",
    "/upload",
  ];
}

test("every page passes axe-core in both themes, and fits a narrow window", async () => {
  const { page, api, signIn, visit, violations, button, field } = await openPortal();
  await visit("/");
  expect.soft(await violations(), "sign-in").toEqual([]);
  await signIn();
  expect.soft(await violations(), "empty").toEqual([]);

  const first = await api.ok("POST", "/v1/bundles?customer=acme&cluster=prod", EXAMPLE);
  const resolved = { status: "resolved", resolution: "Disabled ServiceLB" };
  await api.ok("PATCH", `/v1/issues/${faultOf(first).issue.id}`, resolved);
  await api.ok("POST", "/v1/tokens", { name: "on-call", scope: "triage" });
  const bundle = await api.ok("POST", "/v1/bundles?customer=globex&cluster=prod", EXAMPLE);
  const vague = await api.ok("POST", "/v1/bundles", "dial tcp 10.96.0.1:443: i/o timeout\n");

  const pages = pagesOf(bundle, vague, "node:node2", "10.8.235.29:6443");
  for (const path of [...pages, "/rules", `/rules/${RULE}`, "/api", "/issues/999"]) {
    await page.setViewportSize({ width: 1280, height: 800 });
    await visit(path);
    expect.soft(await violations(), path).toEqual([]);

    await page.setViewportSize({ width: 360, height: 800 });
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
  }

  await visit("/issues");
  await field("Select all").check();
  expect.soft(await violations(), "narrow, with a selection").toEqual([]);
  await button("Ignore").click();
  await see(page.getByRole("dialog"));
  expect.soft(await violations(), "dialog").toEqual([]);

  // The check can fail.
  await field("Until").evaluate((input) => input.labels[0].remove());
  expect(await violations()).toContainEqual(expect.stringContaining("light label"));
});

test("markup in a bundle, a name or a note stays text", async () => {
  const { page, api, signIn, visit } = await openPortal();
  const markup = "<img/src=x/onerror=alert(1)><b>";
  const files = captureFiles({ faulty: [markup] });
  files["nodes/worker1/ip-addr.txt"] += `\n# </div><script>alert(2)</script>${markup}`;
  files[`${markup}.txt`] = "dial tcp 10.96.0.1:443: i/o timeout\n";

  const details = { customer: markup, cluster: markup, name: markup, symptom: markup };
  const query = new URLSearchParams({ ...details, ticket: "javascript:alert(3)" });
  const bundle = await api.ok("POST", `/v1/bundles?${query}`, await archiveOf(files));
  const other = await api.ok("POST", `/v1/bundles?${query}`, await archiveOf(captureFiles()));
  const written = {
    resolution: markup,
    note: markup,
    assignee: markup,
    ticket: "javascript:alert(4)",
  };
  await api.ok("PATCH", `/v1/issues/${faultOf(bundle).issue.id}`, {
    status: "resolved",
    ...written,
  });
  await api.ok("POST", "/v1/tokens", { name: markup, scope: "triage" });
  await signIn();

  const injected = page.locator(
    "main img, dialog img, body script, b, [href^=javascript], [style]",
  );
  for (const path of pagesOf(bundle, other, `node:${markup}`, "10.0.0.1:80")) {
    await visit(path);
    expect.soft(await injected.count(), path).toBe(0);
    if (path === "/patterns" || path === "/upload") continue;
    expect.soft(await page.locator("#app").innerText(), path).toContain(markup);
  }

  await visit(`/bundles/${bundle.id}?in=${bundle.id}&file=nodes/worker1/ip-addr.txt`);
  expect(await page.locator(".line").last().innerText()).toBe(
    `# </div><script>alert(2)</script>${markup}`,
  );
});
