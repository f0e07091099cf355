import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { folderWith, runNode } from "../cli/process.ts";
import { archiveOf, capture, captureFiles, faultOf } from "./support/captures.ts";
import { ADMIN_TOKEN, clientOf } from "./support/client.ts";
import { startNode } from "./support/node-server.ts";
import { openRequest } from "./support/upload-socket.ts";

const cli = join(inject("build"), "cli.js");

async function start(env = {}) {
  const server = await startNode(cli, env);
  onTestFinished(() => server.stop());
  return { server, api: clientOf(server.url, env.DEADHOP_ADMIN_TOKEN) };
}

function serve(folder, env = {}, ...flags) {
  return runNode([cli, "serve", "--port", "0", "--data", folder, ...flags], { env });
}

/** Rules that are all different, so that each is kept. */
function heavyCapture(rules) {
  const lines = Array.from({ length: rules }, (_, n) => {
    const match = `-s 10.${n >> 16}.${(n >> 8) & 255}.${n & 255}/32 -m comment --comment "rule ${n}"`;
    return `-A INPUT ${match} -j ACCEPT\n`;
  });
  const table = `*filter\n:INPUT ACCEPT [0:0]\n${lines.join("")}COMMIT\n`;
  return archiveOf({ ...captureFiles(), "nodes/worker1/iptables-save.txt": table });
}

describe("with no token", () => {
  test("serves this machine alone, until a token is made beside it", async () => {
    const { server, api } = await start();
    expect(await api.get("/v1/session")).toMatchObject({ open: true, scope: "admin" });
    expect((await api.send("GET", "/v1/issues", undefined, { origin: server.url })).status).toBe(
      200,
    );

    const strangers = [
      { host: "other.example" },
      { host: "127.0.0.1.other.example" },
      { origin: "https://other.example" },
      { origin: "http://127.0.0.1:1" },
      { origin: "null" },
      { "x-forwarded-for": "127.0.0.1" },
      { forwarded: "for=192.0.2.1" },
    ];
    for (const headers of strangers) {
      const { body } = await openRequest(`${server.url}/v1/bundles`, "POST", headers).end("text");
      expect(body, JSON.stringify(headers)).toMatchObject({
        status: 403,
        detail: expect.stringContaining("token create"),
      });
    }
    expect((await api.send("POST", "/v1/tokens", { name: "a", scope: "upload" })).status).toBe(409);

    const token = (...args) => runNode([cli, "token", ...args, "--data", server.folder]);
    const secret = (await token("create", "ops")).stdout.trim();
    expect((await api.send("GET", "/v1/issues")).status).toBe(401);
    expect(await clientOf(server.url, secret).get("/v1/session")).toMatchObject({
      name: "ops",
      scope: "triage",
    });
    expect((await token("list")).stdout).toMatch(/ops +triage/);
    expect(readFileSync(join(server.folder, "deadhop.db-wal")).includes(secret)).toBe(false);

    expect((await token("revoke", "ops")).status).toBe(0);
    expect((await clientOf(server.url, secret).send("GET", "/v1/issues")).status).toBe(401);
    expect((await api.send("GET", "/v1/issues")).status).toBe(401);
  });

  test("will not listen elsewhere", async () => {
    const { status, stderr } = await serve(folderWith(), {}, "--host", "192.0.2.1");
    expect([status, stderr]).toEqual([2, expect.stringContaining("deadhop token create")]);
  });
});

describe("at start", () => {
  test("a wrong setting is named", async () => {
    const { status, stderr } = await serve(folderWith(), { DEADHOP_CONCURRENCY: "many" });
    expect([status, stderr]).toEqual([2, expect.stringContaining("DEADHOP_CONCURRENCY")]);
  });

  test("a second server on one folder is refused, and so is a newer database, untouched", async () => {
    const folder = folderWith();
    const { server } = await start({ DEADHOP_DATA: folder });
    expect((await serve(folder)).stderr).toContain("Another deadhop server");
    expect(await server.signal("SIGTERM")).toBe(0);

    const path = join(folder, "deadhop.db");
    const database = new Database(path);
    database.exec("insert into __drizzle_migrations (hash, created_at) values ('later', 9e12)");
    database.close();
    const before = [readFileSync(path), statSync(path).mtimeMs];

    const { status, stderr } = await serve(folder);
    expect([status, stderr]).toEqual([2, expect.stringContaining("newer release")]);
    expect([readFileSync(path).equals(before[0]), statSync(path).mtimeMs]).toEqual([
      true,
      before[1],
    ]);
  });
});

describe("under strain", () => {
  test("SIGTERM lets an upload that has begun get its report", async () => {
    const { server } = await start({ DEADHOP_DRAIN_SECONDS: "100" });
    const bytes = await capture();
    const upload = openRequest(`${server.url}/v1/bundles`);
    await upload.write(bytes.subarray(0, 100));
    await expect.poll(server.blobs, { timeout: 30_000 }).toHaveLength(1);

    const exited = server.signal("SIGTERM");
    await expect.poll(server.output, { timeout: 30_000 }).toContain("draining");
    const { status, body } = await upload.end(bytes.subarray(100));
    expect([status, body.status, await exited]).toEqual([201, "done", 0]);
  });

  test("a full queue answers 503, a slow analysis 202, and metrics count both", async () => {
    const { api } = await start({ DEADHOP_QUEUE_LENGTH: "1", DEADHOP_WAIT_SECONDS: "0.01" });
    const [heavy, light] = [await heavyCapture(60_000), await capture()];

    const slow = await api.send("POST", "/v1/bundles?format=markdown", heavy);
    const refused = await api.send("POST", "/v1/bundles", light);
    expect([slow.status, refused.status, refused.headers.get("retry-after")]).toEqual([
      202,
      503,
      "5",
    ]);
    expect((await api.get(`${slow.headers.get("location")}?wait=60`)).status).toBe("done");

    const metrics = await api.get("/metrics");
    expect(metrics).toContain('_count{operation="createBundle",status="503"} 1');
    expect(metrics).toContain('deadhop_analysis_duration_seconds_count{outcome="done"} 1');
  });

  test.each([
    ["DEADHOP_HEAP_MB", "32", 400_000],
    ["DEADHOP_ANALYSIS_SECONDS", "0.001", 1000],
  ])("a bundle past %s is refused by name, and the server lives", async (setting, value, rules) => {
    const { api } = await start({ [setting]: value, DEADHOP_WAIT_SECONDS: "100" });
    const { body } = await api.send("POST", "/v1/bundles", await heavyCapture(rules));

    expect(body).toMatchObject({ status: 422, detail: expect.stringContaining(setting) });
    expect(await api.items("/v1/bundles")).toEqual([]);
    if (setting === "DEADHOP_HEAP_MB")
      expect(faultOf(await api.upload(await capture()))).toBeDefined();
  });

  test("behind a trusted proxy, each client has its own count of failed sign-ins", async () => {
    const { api } = await start({
      DEADHOP_ADMIN_TOKEN: ADMIN_TOKEN,
      DEADHOP_TRUSTED_PROXIES: "127.0.0.1, 10.0.0.0/8",
      DEADHOP_FAILED_SIGN_INS_PER_MINUTE: "1",
    });
    const signIn = (token, chain) =>
      api.send(
        "POST",
        "/v1/session",
        { token },
        { "x-forwarded-for": chain, "x-forwarded-proto": "https" },
      );

    expect((await signIn("wrong", "192.0.2.7, 10.1.1.1")).status).toBe(401);
    expect((await signIn(ADMIN_TOKEN, "198.51.100.1, 192.0.2.7")).status).toBe(429);
    expect((await signIn(ADMIN_TOKEN, "192.0.2.8")).headers.get("set-cookie")).toContain("Secure");
  });
});
