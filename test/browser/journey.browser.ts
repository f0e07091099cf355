import { randomBytes } from "node:crypto";
import { basename } from "node:path";
import { describe, expect, test } from "vitest";
import { folderWith } from "../cli/process.ts";
import { archiveOf, capture, captureFiles, faultOf, formOf } from "../server/support/captures.ts";
import { ipAddr } from "../support/samples.ts";
import { openPortal, RUNTIMES, see } from "./portal.ts";

const RESOLUTION = "Took the node's address out of externalIPs";

async function upload({ page, link, field, button }, buffer, customer: string) {
  await link("Upload").click();
  await page
    .locator("[type=file]")
    .setInputFiles({ name: "capture.tar.gz", mimeType: "application/gzip", buffer });
  await field("Customer").fill(customer);
  await field("Cluster").fill("prod");
  await button("Analyse").click();
  await see(page.getByRole("article"));
}

describe.each(Object.entries(RUNTIMES))("on %s", (_, start) => {
  test("a fault is diagnosed, resolved, regresses, and helps a second cluster", async () => {
    const portal = await openPortal({ start });
    const { page, button, link, field, text, answer, clipboard } = portal;
    const cause = page.getByRole("article").first();

    await portal.signIn();
    await upload(portal, await capture(), "acme");
    expect(await cause.getByRole("heading", { level: 2 }).innerText()).toContain("10.0.0.1");

    await link(/^nodes\/worker1\/ip-addr\.txt:/).click();
    const highlighted = page.locator(".line[aria-current]");
    expect(await highlighted.innerText()).toContain("inet 10.0.0.1/32");
    await page.reload();
    await see(highlighted);
    await page.keyboard.press("Escape");
    await page.waitForURL((url) => !url.search);

    await link("Trace").click();
    await field("From").fill("node:worker1");
    await field("To").fill("10.0.0.1:6443");
    await button("Trace").click();
    await see(text("is this host's own address, on kube-ipvs0"));
    expect(await page.getByRole("list", { name: "Request" }).first().innerText()).toContain(
      "worker1",
    );

    await link("Diagnosis").click();
    await cause.getByRole("button", { name: "Resolve" }).click();
    await answer({ "How was it fixed?": RESOLUTION });
    await see(cause.getByText("Resolved", { exact: true }));

    await upload(portal, await capture(), "globex");
    const similar = await cause.getByRole("list", { name: "Similar issues" }).innerText();
    expect(similar).toContain("acme / prod");
    expect(similar).toContain(RESOLUTION);

    await button("Copy reply").click();
    await see(text("Reply copied"));
    expect(await clipboard()).toContain("kube-ipvs0");
    expect(await clipboard()).not.toMatch(/acme|Took the node/);

    await upload(portal, await capture(), "acme");
    await see(cause.getByText("It had been resolved, and has returned."));
    await link("Issues").click();
    await link("Regressed").click();
    const rows = page.getByRole("list", { name: "Issues" }).getByRole("listitem");
    await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining("acme / prod")]);

    await rows.getByRole("link").first().click();
    await see(text("It has returned since this resolution"));
    await see(text("2 occurrences"));
  });
});

test("a server without a token offers the example, whose failing hop is marked", async () => {
  const { page, visit, button, link, text, field, clipboard } = await openPortal({ token: "" });
  await visit("/");
  expect(await link("collector").getAttribute("href")).toBe("/collect.sh");
  await button("Analyse the example bundle").click();

  const hops = page.getByRole("list", { name: "Request" }).first().getByRole("listitem");
  await expect
    .poll(() => hops.allInnerTexts())
    .toEqual([
      expect.stringMatching(/node\d\s+Refused here/),
      expect.stringContaining("not reached"),
    ]);

  const command = page.locator(".code-block", { has: button("Copy command") }).first();
  await command.getByRole("button").click();
  await see(button("Copied"));
  expect(await clipboard()).toBe(
    await page
      .locator(".code-block", { has: button("Copied") })
      .locator("pre")
      .innerText(),
  );

  await see(link("node1 to API: 1/1 delivered"));
  await link("node2 to API: 1/1 broken").click();
  await link(/^Trace node2 to the apiserver/).click();
  await see(page.locator(".deciding", { hasText: "KUBE-IPVS-FILTER" }));

  await field("From").fill("node:nowhere");
  await button("Trace").click();
  await see(page.getByRole("alert").getByText("nowhere"));

  await link("Tokens").click();
  await button("New token").click();
  await field("Name").fill("first");
  await button("Make token").click();
  await see(text("cannot be shown again"));
  await see(page.getByRole("cell", { name: "first", exact: true, includeHidden: true }));
  await page.reload();
  await see(button("Sign out"));
});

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

test("a refused upload keeps what was typed, and dropped files can be added later", async () => {
  const { page, signIn, button, link, field, text, answer } = await openPortal();
  const paste = `root@worker1:~# ip addr\n${ipAddr({ eth0: ["10.0.0.2/24"] })}`;
  await signIn();

  await button("Analyse").click();
  await see(page.getByRole("alert").getByText("Choose a file or paste some text"));

  await field("Or paste text").fill(paste);
  await field("Cluster").fill("x".repeat(300));
  await button("Analyse").click();
  await see(page.getByRole("alert").getByText("cluster"));
  expect(await field("Or paste text").inputValue()).toBe(paste);

  await field("Cluster").fill("prod");
  await button("Analyse").click();
  await see(text("To reach a verdict"));

  await button("Add files").click();
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "more.tar.gz"));
      return transfer;
    },
    [...(await capture())],
  );
  await page.locator(".drop-zone").dispatchEvent("drop", { dataTransfer });
  await see(button("Remove more.tar.gz"));
  await answer({});
  await see(page.getByRole("article"));

  await link("Files").click();
  await see(link("paste.txt"));
  await see(link(/cluster\/nodes\.yaml$/));
});

test("a dropped folder keeps its paths, and a slow upload shows progress and can be cancelled", async () => {
  const { page, api, signIn, button, link, text } = await openPortal();
  const folder = folderWith({ ...captureFiles(), "core.bin": randomBytes(2_000_000) });
  await signIn();

  const devtools = await page.context().newCDPSession(page);
  const { x, y } = await page.locator(".drop-zone").boundingBox();
  const data = { items: [], files: [folder], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    await devtools.send("Input.dispatchDragEvent", { type, x: x + 20, y: y + 20, data });
  }
  await see(page.getByRole("list", { name: "9 files to upload" }));

  const network = { offline: false, latency: 0, downloadThroughput: -1 };
  const limitUpload = (uploadThroughput: number) =>
    devtools.send("Network.emulateNetworkConditions", { ...network, uploadThroughput });
  await devtools.send("Network.enable");
  await limitUpload(20_000);
  await button("Analyse").click();
  await see(text(/Uploading [1-9]\d?%/));
  await button("Cancel").click();
  await see(text("The upload was cancelled."));
  expect(await api.items("/v1/bundles")).toEqual([]);

  await limitUpload(-1);
  await button("Analyse").click();
  await see(link(new RegExp(`^${basename(folder)}/nodes/worker1/ip-addr.txt:`)));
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
