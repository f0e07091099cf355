import { randomBytes } from "node:crypto";
import { expect, test, vi } from "vitest";
import { InputError } from "../../src/intake/input.ts";
import { LOCAL_USER } from "../../src/service/access/access.ts";
import { requeue, runAnalysis } from "../../src/service/bundles/analysing.ts";
import { getBundle } from "../../src/service/bundles/bundles.ts";
import { deleteBundle } from "../../src/service/bundles/curation.ts";
import { acceptUpload } from "../../src/service/bundles/uploads.ts";
import { viewIssue } from "../../src/service/issues/issues.ts";
import { upgradeClusters } from "../../src/service/upgrade/upgrade.ts";
import { discard } from "../../src/service/upkeep/garbage.ts";
import { sweep } from "../../src/service/upkeep/sweep.ts";
import { StorageError } from "../../src/store/blobs.ts";
import { bundles, clusters } from "../../src/store/schema.ts";
import { capture, faultOf } from "./support/captures.ts";
import { setUp } from "./support/service.ts";

// What cannot be brought about over HTTP: an engine that fails, or that is of a later release.

function withFindings(changes) {
  return (report) => ({
    ...report,
    findings: report.findings.map((finding) => ({ ...finding, ...changes(finding) })),
  });
}

test.each([
  ["a fault", new TypeError("near token=hunter2"), 3, "analysis-failed"],
  ["storage that stays away", new StorageError("The S3 store failed"), 5, "storage-unavailable"],
])(
  "%s fails a bundle after bounded retries, and a request retries it",
  async (_, error, attempts, code) => {
    const { context, accept, view, logged, real } = setUp();
    const id = await accept();
    context.engine.mockRejectedValue(error);

    const outcomes = [];
    for (let run = 0; run <= attempts; run++) outcomes.push(await runAnalysis(context, id));
    expect(outcomes).toEqual([...Array(attempts - 1).fill("retry"), "failed", "skipped"]);
    expect(await view(id)).toMatchObject({ status: "failed", error: { code } });
    expect(JSON.stringify([logged, await view(id)])).not.toContain("hunter2");

    context.engine.mockImplementation(real);
    await requeue(context.store, id);
    expect(await runAnalysis(context, id)).toBe("done");
  },
);

test.each([
  ["asked for again", (context, id) => requeue(context.store, id)],
  ["deleted", (context, id) => deleteBundle(context, LOCAL_USER, id)],
])("a result is thrown away if its bundle was %s meanwhile", async (_, meanwhile) => {
  const { context, accept, editNext } = setUp();
  const id = await accept();
  editNext(async (report) => {
    await meanwhile(context, id);
    return report;
  });

  expect(await runAnalysis(context, id)).toBe("skipped");
  await expect(viewIssue(context, 1)).rejects.toThrow("no issue");
});

test("an upgrade follows any change of fingerprints and signatures", async () => {
  const { context, accept, view, real } = setUp();
  const later = withFindings(({ fingerprint, rule }) => ({
    signature: `v1:${rule}:later`,
    fingerprint: fingerprint.replace("v1:", "v2:ff"),
  }));
  const first = await accept();
  await runAnalysis(context, first);
  const { id } = faultOf(await view(first)).issue;

  context.store.db.run("update clusters set outdated = 'reports'");
  context.engine.mockImplementation(async (...task) => later(await real(...task)));
  await sweep(context);
  const { signature, fingerprint } = faultOf(await view(first));
  expect(signature).toMatch(/:later$/);
  expect(await viewIssue(context, Number(id))).toMatchObject({
    signature,
    fingerprints: [fingerprint],
  });

  const next = await accept();
  await runAnalysis(context, next);
  expect(faultOf(await view(next)).issue).toMatchObject({ id, occurrences: 2 });
});

test("a signature matches its own variant and the rule alone", async () => {
  const { context, accept, view, editNext } = setUp();
  const ids = new Map();
  for (const [cluster, variant] of Object.entries({ a1: ":a", a2: ":a", b: ":b", unknown: "" })) {
    ids.set(cluster, await accept(cluster));
    editNext(withFindings(({ rule }) => ({ signature: `v1:${rule}${variant}` })));
    await runAnalysis(context, ids.get(cluster));
  }

  const similarTo = async (cluster) =>
    faultOf(await view(ids.get(cluster)))
      .similar.map((issue) => issue.cluster.name)
      .sort();
  expect(await similarTo("a1")).toEqual(["a2", "unknown"]);
  expect(await similarTo("b")).toEqual(["unknown"]);
  expect(await similarTo("unknown")).toEqual(["a1", "a2", "b"]);
});

test("a report larger than a D1 row is stored in parts and read whole", async () => {
  const { context, accept, view, editNext } = setUp();
  const notices = [{ path: "a", message: randomBytes(2_000_000).toString("base64") }];
  const id = await accept();
  editNext((report) => ({ ...report, notices }));
  await runAnalysis(context, id);

  const longest = "select max(length(data)) as length from report_parts";
  expect(context.store.db.get(longest).length).toBeLessThan(2_000_000);
  expect((await view(id)).notices[0].message === notices[0].message).toBe(true);
});

test.each([
  ["an outage", new StorageError("away")],
  ["a fault", new Error("a fault")],
  ["a limit", new InputError("over-limit", "Too many files")],
])("an original stays for as long as %s keeps its sources from being saved", async (_, error) => {
  const { context, accept, view, real } = setUp({ DEADHOP_RETENTION_DAYS: "0" });
  const id = await accept();
  await runAnalysis(context, id);
  const sweepMuchLater = () => {
    context.store.db.run("update bundles set touched_at = 0");
    return sweep(context);
  };

  context.engine.mockRejectedValue(error);
  for (let round = 0; round < 5; round++) await sweepMuchLater();
  expect((await view(id)).files).toMatchObject([{ expired: false }]);

  context.engine.mockImplementation(real);
  await sweepMuchLater();
  expect((await view(id)).files).toMatchObject([{ expired: true }]);
});

test("an upload that was refused for a limit has no sources, and still expires", async () => {
  const { context, accept, view } = setUp({ DEADHOP_RETENTION_DAYS: "0" });
  const id = await accept();
  context.engine.mockRejectedValue(new InputError("over-limit", "Too many files"));
  await runAnalysis(context, id);
  await sweep(context);
  expect((await view(id)).files).toMatchObject([{ expired: true }]);
});

test("a sweep that hands expiry to a queue packs nothing, asks once, and collects garbage", async () => {
  const { context, accept } = setUp({ DEADHOP_RETENTION_DAYS: "0" });
  const id = await accept();
  await runAnalysis(context, id);
  await discard(context.store, "uploads/o_unused");
  context.engine.mockClear();

  const send = vi.fn(async () => {});
  await sweep(context, send);
  await sweep(context, send);
  expect(send.mock.calls).toEqual([[id]]);
  expect(context.engine).not.toHaveBeenCalled();
  expect(context.store.db.all("select * from garbage")).toEqual([]);
});

test("a symptom is stored without its secret, and an upgrade redacts an earlier one", async () => {
  const { context, view } = setUp();
  const { db } = context.store;
  const symptom = "redis-cli -h cache -a hunter2 times out";
  const redacted = "redis-cli -h cache -a [redacted] times out";
  const files = [{ name: "upload", bytes: [await capture()] }];
  const details = () => ({ cluster: "one", symptom });

  const { id } = (await acceptUpload(context, LOCAL_USER, { files, details })).bundle;
  expect((await getBundle(context.store, id)).symptom).toBe(redacted);
  await runAnalysis(context, id);
  expect(JSON.stringify(await view(id))).not.toContain("hunter2");

  await db.update(bundles).set({ symptom });
  await db.update(clusters).set({ outdated: "reports" });
  await upgradeClusters(context);
  expect((await getBundle(context.store, id)).symptom).toBe(redacted);
});
