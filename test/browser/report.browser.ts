import { expect, test } from "vitest";
import { archiveOf, capture, captureFiles, faultOf, formOf } from "../server/support/captures.ts";
import { openPortal, see } from "./portal.ts";

test("evidence opens at its line, redacted, in a file of 200,000 lines", async () => {
  const { page, api, signIn, visit, link, button, field, text } = await openPortal();
  const files = captureFiles();
  const filler = (count: number) => "I0101 00:00:00.000000 1 proxier.go:1] syncing\n".repeat(count);
  files["nodes/worker1/ip-addr.txt"] = [
    `root@worker1:~# cat kube-proxy.log\n${filler(150_000)}password: hunter2hunter2\n`,
    `root@worker1:~# ip addr\n${files["nodes/worker1/ip-addr.txt"]}\n`,
    `root@worker1:~# cat kube-proxy.log.1\n${filler(50_000)}`,
  ].join("");
  const bundle = await api.ok("POST", "/v1/bundles", await archiveOf(files));
  const { path, line } = faultOf(bundle).evidence.find((quoted) => quoted.line > 150_000);

  await signIn();
  await visit(`/bundles/${bundle.id}`);
  await link(new RegExp(`^${path}:${line}`)).click();

  const highlighted = page.locator(".line[aria-current]");
  const isInView = async () => {
    const { y } = await highlighted.boundingBox();
    return y > 100 && y < page.viewportSize().height - 20;
  };
  await expect.poll(isInView).toBe(true);
  expect(await highlighted.innerText()).toContain("inet 10.0.0.1/32");
  await see(text("password: [redacted]"));
  expect(await page.locator(".line").count()).toBeLessThan(1000);

  const numbers = () =>
    page.locator(".line").evaluateAll((lines) => lines.map((each) => Number(each.dataset.line)));
  await button("Show earlier lines").click();
  await expect.poll(async () => (await numbers()).length).toBe(600);
  await button("Show later lines").click();
  await expect.poll(numbers).toEqual(Array.from({ length: 900 }, (_, index) => line - 450 + index));

  await field("Line").fill("200000");
  await button("Go").click();
  await expect.poll(() => highlighted.getAttribute("data-line")).toBe("200000");
  await expect.poll(isInView).toBe(true);
});

test("a bundle is compared, diagnosed by hand, moved and deleted", async () => {
  const { page, api, signIn, visit, button, link, text, answer } = await openPortal();
  const send = (faulty, capturedAt) =>
    api.ok(
      "POST",
      "/v1/bundles",
      formOf(captureFiles({ uids: "one", faulty }), { cluster: "prod", capturedAt }),
    );
  await send(["web"], "2024-01-01");
  const fixed = await send([], "2024-01-02");
  const choose = async (action: string) => {
    await button("More actions").click();
    await button(action).click();
  };

  await signIn();
  await see(text("Gone in a later capture"));
  await visit(`/bundles/${fixed.id}/compare`);
  await see(page.getByRole("heading", { name: "Gone" }));
  await link("Swap").click();
  await see(page.getByRole("heading", { name: "New" }));

  const undated = await api.upload(await capture(), { cluster: "other" });
  await visit(`/bundles/${fixed.id}/compare?with=${undated.id}`);
  await see(text("Which was captured first?"));
  const unnamed = await api.upload("$ ip route\ndefault via 10.0.0.1 dev eth0\n");
  await visit(`/bundles/${unnamed.id}/trace?from=external:203.0.113.9&to=10.0.0.1:80`);
  await see(page.getByLabel("Arrives at"));
  await visit(`/bundles/${fixed.id}/trace?from=external:203.0.113.9&to=10.0.0.1:80`);
  await see(text('Fill in "Arrives at"'));

  await link("Diagnosis").click();
  await choose("Record your own diagnosis");
  await answer({ Title: "A switch drops VXLAN" });
  await see(link("A switch drops VXLAN"));

  await choose("Move to another cluster");
  await answer({ Customer: "acme", Cluster: "staging" });
  await see(link("acme / staging"));

  await choose("Delete");
  await answer({});
  await page.waitForURL("/bundles");
  await visit(`/bundles/${fixed.id}`);
  await see(text("Not found"));
});

test("a report says when it is queued, when it has failed and when the server is away", async () => {
  const { page, api, signIn, visit, button, text } = await openPortal();
  const bundle = await api.ok("POST", "/v1/bundles", await capture());
  const isBundle = (url: URL) => url.pathname === `/v1/bundles/${bundle.id}` && !url.search;
  const { findings: _, ...unanalysed } = bundle;
  await signIn();

  let release: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(/wait=/, (route) => released.then(() => route.continue()), { times: 1 });
  await page.route(
    isBundle,
    (route) => route.fulfill({ json: { ...unanalysed, status: "queued" } }),
    { times: 1 },
  );
  await visit(`/bundles/${bundle.id}`);
  await see(text("Waiting for its turn"));
  release();
  await see(page.getByRole("article"));

  const failed = { ...unanalysed, status: "failed", error: { detail: "It ran out of memory." } };
  await page.route(isBundle, (route) => route.fulfill({ json: failed }), { times: 1 });
  await page.reload();
  await see(text("It ran out of memory."));
  await button("Analyse again").click();
  await see(page.getByRole("article"));

  await page.route(isBundle, (route) => route.abort(), { times: 1 });
  await page.reload();
  await see(text("The server did not answer"));
  await button("Try again").click();
  await see(page.getByRole("article"));
});
