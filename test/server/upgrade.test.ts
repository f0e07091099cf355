import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { LOCAL_USER } from "../../src/service/access/access.ts";
import { runAnalysis } from "../../src/service/bundles/analysing.ts";
import { acceptUpload } from "../../src/service/bundles/uploads.ts";
import { upgradeClusters } from "../../src/service/upgrade/upgrade.ts";
import { StorageError } from "../../src/store/blobs.ts";
import { folderWith } from "../cli/process.ts";
import { capture, faultOf } from "./support/captures.ts";
import { ADMIN_TOKEN, clientOf } from "./support/client.ts";
import { CLUSTER_WIDE_FIXTURE, forwardingFaultsOf, forwardingOffOn } from "./support/forwarding.ts";
import { startNode } from "./support/node-server.ts";
import { serviceOn } from "./support/service.ts";
import { STORED_SETTINGS } from "./support/stored.ts";
import { buildWorker, migrate, startWorker } from "./support/worker-server.ts";

// The fixture is a data folder of commit 532bcf7: see scripts/cluster-wide-fixture.ts.

const build = inject("build");
const settings = { ...STORED_SETTINGS, DEADHOP_ADMIN_TOKEN: ADMIN_TOKEN };
const { issues, bundles, answers } = JSON.parse(
  execFileSync("tar", ["-xzOf", CLUSTER_WIDE_FIXTURE, "expected.json"]).toString(),
);

function unpack(folder) {
  execFileSync("tar", ["-xzf", CLUSTER_WIDE_FIXTURE, "-C", folder]);
  return folder;
}

function onNode(folder) {
  return startNode(join(build, "cli.js"), {
    ...settings,
    DEADHOP_DATA: folder,
    DEADHOP_SWEEP_SECONDS: "0.5",
  });
}

async function onD1(folder) {
  const worker = buildWorker(join(build, "upgraded-worker"));
  const server = await startWorker(worker, settings, { migrated: false });
  const { database, bucket } = server;
  await migrate(database, "0000_initial.sql");

  const file = new Database(join(folder, "deadhop.db"));
  const tables = "select name from sqlite_master where sql like 'CREATE TABLE `%'";
  const inserts = [...file.prepare(tables).pluck().all()].flatMap((table) =>
    file
      .prepare(`select * from ${table}`)
      .raw()
      .all()
      .map((row) =>
        database.prepare(`insert into ${table} values (${row.map(() => "?")})`).bind(...row),
      ),
  );
  file.close();
  await database.batch([
    database.prepare("pragma defer_foreign_keys = on"),
    ...inserts,
    database.prepare("insert into issue_search (rowid, terms) select id, terms from issues"),
  ]);
  for (const key of readdirSync(join(folder, "blobs"), { recursive: true })) {
    if (key.includes("o_")) {
      await bucket.put(key, new Uint8Array(readFileSync(join(folder, "blobs", key))));
    }
  }

  await migrate(database);
  return server;
}

describe.each([
  ["SQLite", onNode],
  ["D1", onD1],
])("data of the first release, on %s", (_, launch) => {
  let folder: string;
  let server: Awaited<ReturnType<typeof launch>>;
  let api: ReturnType<typeof clientOf>;
  beforeAll(async () => {
    folder = unpack(mkdtempSync(join(tmpdir(), "deadhop-upgrade-")));
    server = await launch(folder);
    api = clientOf(server.url, ADMIN_TOKEN);
  });
  afterAll(async () => {
    await server?.stop();
    rmSync(folder, { recursive: true });
  });

  /** The issue that each node's fault joins. */
  async function again(cluster) {
    const content = await forwardingOffOn(["master1", "worker1"]);
    const capturedAt = new Date().toISOString();
    const bundle = await api.upload(content, { customer: "acme", cluster, capturedAt });
    return Object.fromEntries(forwardingFaultsOf(bundle).map((f) => [f.nodes[0], f.issue]));
  }

  test.each([
    ["resolved", "regressed"],
    ["annotated", "open"],
    ["expired", "ignored"],
  ])("the same fault joins its %s issue, and another does not", async (name, status) => {
    const { issue, history } = answers[name];
    const { master1, worker1 } = await again(name);
    expect(worker1).toMatchObject({ id: issue.id, status, occurrences: issue.occurrences + 1 });
    expect(master1).toMatchObject({ status: "open", occurrences: 1 });

    const { resolution, closedAt, assignee, ticket, firstSeenAt } = issue;
    const path = `/v1/issues/${issue.id}`;
    expect(await api.get(path)).toMatchObject({
      resolution,
      closedAt,
      assignee,
      ticket,
      firstSeenAt,
    });
    const told = (entries) => entries.map(({ issue, ...entry }) => entry);
    expect(told(await api.items(`${path}/history`)).slice(1)).toEqual(told(history));
  });

  test("faults that were ignored together stay so", async () => {
    const issue = { id: issues.both, status: "ignored", occurrences: 2 };
    expect(await again("both")).toMatchObject({ master1: issue, worker1: issue });
  });

  test("a fault that an ignored issue hid gets an open one", async () => {
    expect(await again("lumped")).toMatchObject({
      master1: { id: issues.lumped, status: "ignored", occurrences: 2 },
      worker1: { status: "open", occurrences: 2 },
    });
  });

  test("an unchanged anchor keeps its issue, without what a moved bundle left", async () => {
    const next = await api.upload(await capture(), { customer: "acme", cluster: "moves" });
    expect(faultOf(next).issue.id).toBe(issues.moves);

    const { similar, ...issue } = await api.get(`/v1/issues/${issues.merged}`);
    expect(issue.fingerprints).toEqual(answers.moves.issue.fingerprints);
    const history = await api.items(`/v1/issues/${issues.moves}/history`);
    expect(JSON.stringify([issue, history])).not.toContain("okapi");
    const hits = await api.items("/v1/issues?q=okapi");
    expect(new Set(hits.map(({ cluster }) => cluster.customer))).toEqual(new Set(["globex"]));
  });

  test("the sweep upgrades a cluster that gets no upload", async () => {
    async function fingerprintsAfterSweep() {
      await server.sweep();
      const [fault] = forwardingFaultsOf(await api.get(`/v1/bundles/${bundles.muted}`));
      return [fault.fingerprint];
    }
    const [clusterWide] = answers.resolved.issue.fingerprints;
    await expect
      .poll(fingerprintsAfterSweep, { timeout: 60_000, interval: 300 })
      .not.toContain(clusterWide);
  });

  test("a mute of the whole cluster hides no other fault", async () => {
    expect((await again("muted")).worker1).toMatchObject({ status: "open" });
  });

  test("an issue without a bundle keeps its note, and every report opens", async () => {
    const path = `/v1/issues/${issues.deleted}`;
    expect(await api.items(`${path}/history`)).toEqual(answers.deleted.history);

    for (const { id } of await api.items("/v1/bundles")) {
      for (const format of ["json", "text", "markdown", "sarif"]) {
        expect((await api.send("GET", `/v1/bundles/${id}?format=${format}`)).status).toBe(200);
      }
    }
    const [fault] = forwardingFaultsOf(await api.get(`/v1/bundles/${bundles.resolved}`));
    expect(fault.issue.id).toBe(issues.resolved);
  });
});

function inProcess() {
  const folder = unpack(folderWith());
  const { context, real: engine } = serviceOn(folder, { mostStarts: 1 });
  const { store } = context;
  const outdated = () => store.db.all("select id from clusters where outdated is not null");

  async function finished(workers = 1) {
    for (let round = 0; round < 100 && outdated().length > 0; round++) {
      await Promise.all(Array.from({ length: workers }, () => upgradeClusters(context)));
    }
    expect(outdated()).toEqual([]);
    return store.db.all(`select cluster_id, fingerprint, status, occurrences, title,
      (select count(*) from events where issue_id = issues.id) as events
      from fingerprints join issues using (cluster_id) where id = issue_id order by 1, 2`);
  }
  return { context, engine, finished };
}

test("the upgrade ends the same when it is interrupted, or run by several at once", async () => {
  const whole = await inProcess().finished();
  expect(await inProcess().finished(3)).toEqual(whole);

  const { context, finished } = inProcess();
  const { atomic } = context.store;
  let batches = 0;
  context.store.atomic = async (statements) => {
    const turn = batches++ % 3;
    if (turn !== 0) await atomic(statements);
    if (turn !== 2) throw new Error("Cut off before or after the commit.");
  };
  expect(await finished()).toEqual(whole);
});

test("an upload waits, and does not fail, while its cluster cannot be upgraded", async () => {
  const { context, engine } = inProcess();
  const files = [{ name: "upload", bytes: [await forwardingOffOn(["worker1"])] }];
  const details = () => ({ customer: "acme", cluster: "annotated" });
  const { bundle } = await acceptUpload(context, LOCAL_USER, { files, details });
  const joined = () =>
    context.store.db.all(`select issue_id from occurrences where bundle_id = '${bundle.id}'`);

  for (let round = 0; round < 3; round++) {
    context.engine.mockImplementationOnce(engine).mockRejectedValueOnce(new StorageError("away"));
    expect([await runAnalysis(context, bundle.id), joined()]).toEqual(["skipped", []]);
  }
  expect(await runAnalysis(context, bundle.id)).toBe("done");
  expect(joined()).toContainEqual({ issue_id: Number(issues.annotated) });
});
