// Saves a data folder written by this release, with what the API answers from it, for
// test/server/stored.test.ts. Run it once for each new migration, and keep the earlier fixtures.
// usage: tsx scripts/stored-fixture.ts [CLI]
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LATEST_MIGRATION } from "../src/store/migrations.ts";
import {
  capture,
  captureFiles,
  daysAgo,
  faultOf,
  formOf,
} from "../test/server/support/captures.ts";
import { clientOf } from "../test/server/support/client.ts";
import { startNode } from "../test/server/support/node-server.ts";
import { STORED_FIXTURES, STORED_SETTINGS } from "../test/server/support/stored.ts";

const server = await startNode(process.argv[2] ?? "dist/cli.js", STORED_SETTINGS);
try {
  const expected = await fill();
  await server.signal("SIGTERM");
  writeFileSync(join(server.folder, "expected.json"), JSON.stringify(expected));

  mkdirSync(STORED_FIXTURES, { recursive: true });
  const archive = join(STORED_FIXTURES, `${LATEST_MIGRATION.tag}.tar.gz`);
  const members = ["deadhop.db", "blobs", "expected.json"];
  execFileSync("tar", ["-czf", archive, "--numeric-owner", "-C", server.folder, ...members]);
  console.log(`Wrote ${archive}`);
} finally {
  await server.stop();
}

async function fill() {
  const { token } = await clientOf(server.url).ok("POST", "/v1/tokens", {
    name: "ops",
    scope: "admin",
  });
  const api = clientOf(server.url, token);
  const prod = { customer: "acme", cluster: "prod" };

  const bytes = await capture();
  const first = await api.upload(bytes, { ...prod, ticket: "T-1", capturedAt: daysAgo(3) });
  const issuePath = `/v1/issues/${faultOf(first).issue.id}`;
  await api.ok("PATCH", issuePath, {
    status: "resolved",
    resolution: "Used a pool",
    assignee: "ops",
    note: "Zebra",
  });
  await api.upload(await capture({ faulty: [] }), { ...prod, capturedAt: daysAgo(2) });
  await api.upload(await capture(), prod);

  const theirs = await api.withToken({ name: "globex", scope: "upload", customer: "globex" });
  const other = await theirs.upload(formOf(captureFiles()));
  await api.ok("POST", `/v1/bundles/${other.id}/issues`, { title: "The switch drops VXLAN" });
  await api.ok("POST", `/v1/bundles/${other.id}/files`, "The nodes went NotReady after a reboot.");
  const failed = await api.ok("POST", "/v1/bundles", Buffer.alloc(99), { prefer: "respond-async" });
  await api.get(`/v1/bundles/${failed.id}?wait=60`);

  const paths = [
    ...["bundles", "issues", "issues?q=zebra", "clusters", "customers"].map(
      (list) => `/v1/${list}`,
    ),
    ...(await api.items("/v1/bundles")).map(({ id }) => `/v1/bundles/${id}`),
    ...(await api.items("/v1/issues")).flatMap(({ id }) => [
      `/v1/issues/${id}`,
      `/v1/issues/${id}/history`,
    ]),
    `/v1/clusters/${first.cluster.id}/timeline`,
    `/v1/bundles/${first.id}/lines?path=nodes/worker1/ip-addr.txt`,
  ];
  const answers: Record<string, unknown> = {};
  for (const path of paths) answers[path] = await api.get(path);

  const original = { path: `/v1/bundles/${first.id}/original`, base64: bytes.toString("base64") };
  return { token, answers, original, issue: await api.get(issuePath) };
}
