import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import {
  archiveOf,
  capture,
  captureFiles,
  daysAgo,
  faultOf,
  fresh,
  RULE,
} from "../support/captures.ts";

export function triageTests(shared) {
  const issueOf = (bundle) => shared.api.get(`/v1/issues/${faultOf(bundle).issue.id}`);
  const change = (bundle, body) =>
    shared.api.ok("PATCH", `/v1/issues/${faultOf(bundle).issue.id}`, body);
  const search = async (query) =>
    (await shared.api.items(`/v1/issues?${new URLSearchParams(query)}`)).map(({ id }) => id);

  async function historyOf(bundle) {
    const events = await shared.api.items(`/v1/issues/${faultOf(bundle).issue.id}/history`);
    return events.map(({ kind, actor }) => (actor ? `${kind} by ${actor}` : kind)).reverse();
  }

  test("a recapture joins its issue by Node UIDs, and the report says so", async () => {
    const uids = fresh("again");
    const [newer, older] = [daysAgo(1), daysAgo(5)];
    const first = await shared.api.upload(await capture({ uids }), { capturedAt: newer });
    const second = await shared.api.upload(await capture({ uids }), { capturedAt: older });

    expect(faultOf(second)).toMatchObject({
      issue: { id: faultOf(first).issue.id },
      seenBefore: { times: 1 },
    });
    expect(await issueOf(first)).toMatchObject({
      occurrences: 2,
      firstSeenAt: older,
      lastSeenAt: newer,
      lastBundle: first.id,
    });
    expect(await shared.api.get(`/v1/bundles/${second.id}?format=text`)).toMatch(/seen before/i);
    expect(await shared.api.items(`/v1/bundles?issue=${faultOf(first).issue.id}`)).toHaveLength(2);
  });

  test.each(["by name", "by Node UIDs"])(
    "uploads that race %s give one issue and a true count",
    async (how) => {
      const uids = fresh("race");
      const captures = await Promise.all(Array.from({ length: 6 }, () => capture({ uids })));
      const parameters = how === "by name" ? { cluster: uids } : {};
      const bundles = await Promise.all(
        captures.map((bytes) => shared.api.upload(bytes, parameters)),
      );

      expect(new Set(bundles.map((bundle) => faultOf(bundle).issue.id)).size).toBe(1);
      expect((await issueOf(bundles[0])).occurrences).toBe(6);
    },
  );

  test("two customers' prod are never merged, even with the same Node UIDs", async () => {
    const [uids, one, other] = [fresh("same"), fresh("acme"), fresh("globex")];
    const bundles = [
      await shared.api.upload(await capture({ uids }), { customer: one, cluster: "prod" }),
      await shared.api.upload(await capture({ uids }), { customer: other, cluster: "prod" }),
      await shared.api.upload(await capture({ uids }), { customer: fresh("third") }),
    ];
    expect(new Set(bundles.map((bundle) => faultOf(bundle).issue.id)).size).toBe(3);
    expect((await shared.api.upload(await capture({ uids }), { customer: other })).cluster).toEqual(
      bundles[1].cluster,
    );
  });

  test("only a capture made after the resolution regresses an issue", async () => {
    const cluster = fresh("regress");
    const first = await shared.api.upload(await capture(), { cluster, capturedAt: daysAgo(2) });
    await change(first, { status: "resolved", resolution: "Removed the external IP" });

    const late = await shared.api.upload(await capture(), { cluster, capturedAt: daysAgo(1) });
    expect(faultOf(late).issue.status).toBe("resolved");
    await shared.api.ok("POST", `/v1/bundles/${late.id}/analysis`);

    const back = await shared.api.upload(await capture(), { cluster, capturedAt: daysAgo(0) });
    expect(faultOf(back).issue).toMatchObject({ status: "regressed", occurrences: 3 });
    expect(await historyOf(first)).toEqual(["opened", "resolved by admin", "seen", "regressed"]);

    await shared.api.ok("DELETE", `/v1/bundles/${back.id}`);
    expect(await issueOf(first)).toMatchObject({ status: "resolved", occurrences: 2 });
  });

  test("a resolution is offered on another cluster, and never in Markdown", async () => {
    const [customer, resolution] = [fresh("initech"), fresh("Moved it to a pool ")];
    const first = await shared.api.upload(await capture(), { customer, cluster: "prod" });
    await change(first, { status: "resolved", resolution, note: "private remark" });

    const second = await shared.api.upload(await capture());
    expect(faultOf(second).similar[0]).toMatchObject({ resolution, cluster: { customer } });
    expect(faultOf(second).seenBefore.otherClusters).toBeGreaterThan(0);
    expect(await shared.api.get(`/v1/bundles/${second.id}?format=text`)).toContain(
      resolution.slice(-8),
    );

    for (const format of ["markdown", "sarif"]) {
      const shown = JSON.stringify(
        await shared.api.get(`/v1/bundles/${second.id}?format=${format}`),
      );
      for (const internal of [customer, resolution, "private remark", shared.api.url]) {
        expect(shown).not.toContain(internal);
      }
    }

    await change(first, { status: "wrong", resolution: "It was the firewall" });
    expect((await issueOf(second)).similar.map(({ id }) => id)).not.toContain(
      faultOf(first).issue.id,
    );
  });

  test("an issue says when a newer bundle shows the fault gone, and only then", async () => {
    const cluster = fresh("gone");
    const upload = async (files, days) =>
      shared.api.upload(await archiveOf(files), { cluster, capturedAt: daysAgo(days) });
    const first = await upload(captureFiles(), 5);

    await upload({ "nodes.yaml": captureFiles()["cluster/nodes.yaml"] }, 4);
    await upload(captureFiles({ faulty: [] }), 6);
    expect((await issueOf(first)).fate).toBeNull();

    const repaired = await upload(captureFiles({ faulty: [] }), 3);
    await shared.api.ok("POST", `/v1/bundles/${repaired.id}/analysis`);
    expect(await issueOf(first)).toMatchObject({
      status: "open",
      fate: { fate: "gone", bundle: repaired.id },
    });
    expect(await historyOf(first)).toEqual(["opened", "gone"]);

    await upload(captureFiles(), 1);
    expect((await issueOf(first)).fate).toBeNull();
  });

  test("an old capture that comes after the repaired one is known to be gone", async () => {
    const cluster = fresh("late");
    const repaired = await shared.api.upload(await capture({ faulty: [] }), {
      cluster,
      capturedAt: daysAgo(1),
    });
    const old = await shared.api.upload(await capture(), { cluster, capturedAt: daysAgo(2) });
    expect((await issueOf(old)).fate.bundle).toBe(repaired.id);

    await shared.api.ok("DELETE", `/v1/bundles/${repaired.id}`);
    expect((await issueOf(old)).fate).toBeNull();
  });

  test("an ignored issue stays so until its time", async () => {
    const cluster = fresh("ignored");
    const first = await shared.api.upload(await capture(), { cluster });
    await change(first, { status: "ignored", resolution: "A lab" });
    expect(faultOf(await shared.api.upload(await capture(), { cluster })).issue.status).toBe(
      "ignored",
    );

    const until = Date.now() + 2000;
    await change(first, {
      status: "ignored",
      resolution: "A lab",
      ignoredUntil: new Date(until).toISOString(),
    });
    await sleep(until - Date.now() + 5);
    expect(await issueOf(first)).toMatchObject({ status: "open", ignoredUntil: null });
  });

  test.each([
    [{}, "something to change"],
    [{ status: "resolved" }, "how it was resolved"],
    [{ status: "regressed" }, "status"],
    [{ status: "ignored", resolution: "x", ignoredUntil: "2020-01-01" }, "ahead"],
    [{ asignee: "x" }, "assignee"],
  ])("the change %j is refused", async (body, words) => {
    const refusal = await shared.api.send("PATCH", "/v1/issues/1", body);
    expect([refusal.status, refusal.body.detail]).toEqual([400, expect.stringContaining(words)]);
  });

  test("an engineer's own diagnosis is an issue, which stays and is matched", async () => {
    const title = fresh("The switch drops VXLAN ");
    const [one, other] = [
      await shared.api.upload(await capture({ faulty: [] })),
      await shared.api.upload(await capture({ faulty: [] })),
    ];
    const record = (bundle) => shared.api.ok("POST", `/v1/bundles/${bundle.id}/issues`, { title });

    const issue = await record(one);
    expect(await record(one)).toMatchObject({ id: issue.id, manual: true, occurrences: 1 });
    expect((await shared.api.ok("POST", `/v1/bundles/${one.id}/analysis`)).diagnoses).toMatchObject(
      [{ id: issue.id, title }],
    );
    expect((await record(other)).similar).toMatchObject([{ id: issue.id }]);
  });

  test("search finds addresses, names and notes, and takes any text", async () => {
    const [customer, service, word] = [fresh("search"), fresh("cart-"), fresh("zebra")];
    const bundle = await shared.api.upload(await capture({ faulty: [service] }), { customer });
    const { id } = faultOf(bundle).issue;
    await shared.api.ok("POST", `/v1/issues/${id}/notes`, {
      text: `Ünïcode ${word}, at fd00:0:0::1.`,
    });

    const found = [
      "10.0.0.1",
      "10.0.0",
      "WORKER1",
      `shop/${service}`,
      "cart",
      "kube-ipvs0",
      `${word} master1`,
      "unicode",
      "FD00::1",
      customer,
    ];
    for (const q of found) expect(await search({ q, customer, rule: RULE }), q).toEqual([id]);

    const missed = [
      "10.0.0.10",
      "0.0.1",
      `${word} absent`,
      '"',
      "a* OR (NEAR -",
      "%",
      "' or 1=1 --",
    ];
    for (const q of missed) expect(await search({ q, customer }), q).toEqual([]);
  });

  test("filters, pages and bulk changes, with more issues than D1 has parameters", async () => {
    const customer = fresh("many");
    const faulty = Array.from({ length: 110 }, (_, index) => `svc${index}`);
    const bundle = await shared.api.upload(await capture({ faulty }), { customer });
    const all = bundle.findings.filter(({ rule }) => rule === RULE).map(({ issue }) => issue.id);
    expect(all.length).toBeGreaterThan(100);

    for (const query of [`customer=${customer}`, `q=${customer}`]) {
      const paged = [];
      for (let cursor = ""; cursor !== null; ) {
        const page = await shared.api.get(
          `/v1/issues?${query}&rule=${RULE}&limit=40&cursor=${cursor}`,
        );
        paged.push(...page.items.map(({ id }) => id));
        cursor = page.next;
      }
      expect(paged).toEqual(all.toSorted((a, b) => b - a));
    }

    const ids = all.slice(0, 100);
    const partly = await shared.api.send("PATCH", "/v1/issues", {
      ids: [ids[0], "999999"],
      assignee: "on-call",
    });
    expect([partly.status, await search({ customer, assignee: "on-call" })]).toEqual([404, []]);

    await shared.api.ok("PATCH", "/v1/issues", {
      ids,
      assignee: "on-call",
      status: "ignored",
      resolution: "noise",
    });
    expect(
      await search({ customer, assignee: "on-call", status: "ignored,wrong", limit: 200 }),
    ).toHaveLength(100);
    expect(await search({ customer, assignee: "none", status: "open", rule: RULE })).toHaveLength(
      all.length - 100,
    );

    // Each filter narrows a search as it does the inbox, after a change too.
    const { signature, severity } = faultOf(bundle);
    for (const filter of [{ assignee: "on-call" }, { rule: RULE }, { signature }, { severity }]) {
      for (const way of [{}, { q: customer }]) {
        const ignored = await search({ ...filter, ...way, status: "ignored", limit: 200 });
        expect(ignored).toEqual(expect.arrayContaining(ids));
        expect(await search({ ...filter, ...way, status: "open" })).not.toContain(ids[0]);
      }
    }
    expect(await search({ assignee: "on-call", limit: 200 })).toEqual(expect.arrayContaining(ids));
    expect(await search({ q: customer, assignee: "nobody" })).toEqual([]);
    expect(await search({ q: customer, cluster: "no-such-cluster" })).toEqual([]);
    expect((await shared.api.send("GET", "/v1/issues?cursor=nonsense")).status).toBe(400);
  });

  test("patterns rank signatures by clusters", async () => {
    const { signature } = faultOf(await shared.api.upload(await capture()));
    const patterns = await shared.api.items("/v1/patterns");
    const counts = patterns.map(({ clusters }) => clusters);

    expect(patterns.find((pattern) => pattern.signature === signature).clusters).toBeGreaterThan(0);
    expect(counts).toEqual(counts.toSorted((a, b) => b - a));
    const { next } = await shared.api.get("/v1/patterns?limit=1");
    expect(next ? await shared.api.items(`/v1/patterns?cursor=${next}`) : []).toEqual(
      patterns.slice(1),
    );
  });
}
