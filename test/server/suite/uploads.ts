import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import { expect, test } from "vitest";
import { tarOf } from "../../intake/support.ts";
import {
  archiveOf,
  capture,
  captureFiles,
  faultOf,
  formOf,
  fresh,
  RULE,
} from "../support/captures.ts";
import { ADMIN_TOKEN } from "../support/client.ts";
import { openRequest } from "../support/upload-socket.ts";

async function zipOf(files) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const [name, content] of Object.entries(files)) {
    await writer.add(name, new Uint8ArrayReader(new Uint8Array(Buffer.from(content))));
  }
  return writer.close();
}

const PASTE = `Is this "right"?\n$ ipvsadm -Ln\n${captureFiles()["nodes/worker1/ipvsadm.txt"]}`;

const PACKERS = {
  tar: tarOf,
  "tar.gz": archiveOf,
  "gzip in two members": async (files) => {
    const tar = await tarOf(files);
    return Buffer.concat([gzipSync(tar.subarray(0, 700)), gzipSync(tar.subarray(700))]);
  },
  zip: zipOf,
  "a zip within a tar.gz": async (files) =>
    archiveOf({ "in.zip": Buffer.from(await zipOf(files)) }),
  "a form": formOf,
};

export function uploadTests(shared) {
  test("the example is answered with its diagnosis, which is then stored", async () => {
    const example = readFileSync("examples/node-ip-captured.tar.gz");
    const { status, headers, body } = await shared.api.send("POST", "/v1/bundles", example, {
      "content-type": "application/x-www-form-urlencoded",
    });

    expect(status).toBe(201);
    expect(body).toMatchObject({ status: "done", verdict: "faults" });
    expect(body.findings[0]).toMatchObject({
      rule: RULE,
      issue: { status: "open", occurrences: 1 },
    });
    expect(body.url).toBe(`${shared.api.url}/bundles/${body.id}`);
    expect(Date.parse(body.originalExpiresAt) - Date.parse(body.uploadedAt)).toBeCloseTo(
      30 * 86_400_000,
      -4,
    );
    expect(await shared.api.get(headers.get("location"))).toEqual(body);
  });

  test.each(Object.keys(PACKERS))("takes %s", async (packing) => {
    const before = await shared.server.blobs();
    const bundle = await shared.api.upload(await PACKERS[packing](captureFiles()));
    expect(await shared.server.blobs()).toHaveLength(before.length + 1);
    expect(faultOf(bundle).nodes).toContain("worker1");
  });

  test.each(["xz", "zst"])("takes tar.%s", async (ending) => {
    const archive = readFileSync(`test/fixtures/containers/n1.tar.${ending}`);
    const { sources } = await shared.api.upload(archive);
    expect(sources.map(({ path }) => path)).toEqual([
      "nodes/n1/ipvsadm.txt",
      "nodes/n1/ip-addr.txt",
    ]);
  });

  test("takes PUT, with the file's name in the path or without", async () => {
    const paste = captureFiles()["cluster/nodes.yaml"];
    const named = await shared.api.ok("PUT", "/v1/bundles/my%20nodes.yaml", paste);
    expect(named.sources[0].path).toBe("my nodes.yaml");
    expect(faultOf(await shared.api.ok("PUT", "/v1/bundles", await capture()))).toBeDefined();
  });

  test("stores a body of unknown length and several parts, byte for byte", async () => {
    const tar = await tarOf({ "core.bin": randomBytes(11 * 2 ** 20), ...captureFiles() });
    const bundle = await shared.api.upload(new Blob([tar]).stream());

    expect(faultOf(bundle)).toBeDefined();
    const original = await shared.api.send("GET", `/v1/bundles/${bundle.id}/original`);
    expect(original.bytes.equals(tar)).toBe(true);
  });

  test("a form gives parameters as fields, pastes as other fields, and keeps namesakes apart", async () => {
    const files = captureFiles();
    const form = formOf(
      { "ip-addr.txt": files["nodes/master1/ip-addr.txt"] },
      { cluster: "förm", ticket: "T-1" },
    );
    form.append("file", new Blob([files["nodes/worker1/ip-addr.txt"]]), "ip-addr.txt");
    form.append("file", new Blob([]), "../empty.txt");
    form.append("text", files["cluster/nodes.yaml"]);

    const bundle = await shared.api.upload(form);
    expect(bundle).toMatchObject({ cluster: { name: "förm" }, ticket: "T-1" });
    expect(bundle.files.map(({ name }) => name)).toEqual([
      "ip-addr.txt",
      "(2)/ip-addr.txt",
      "empty.txt",
      "text",
    ]);
    expect(bundle.sources.filter(({ kind }) => kind === "ip-addr").map(({ node }) => node)).toEqual(
      ["master1", "worker1"],
    );
  });

  test("a form can hold hundreds of files", async () => {
    const notes = Array.from({ length: 300 }, (_, index) => [`empty/${index}.bin`, "\0"]);
    const bundle = await shared.api.upload(
      formOf({ ...Object.fromEntries(notes), ...captureFiles() }),
    );
    expect(bundle.files).toHaveLength(308);
    expect(faultOf(bundle)).toBeDefined();
  });

  test("respond-async gives 202 and a place to wait at", async () => {
    const { status, headers } = await shared.api.send("POST", "/v1/bundles", await capture(), {
      prefer: "respond-async",
    });
    expect(status).toBe(202);
    expect(faultOf(await shared.api.get(`${headers.get("location")}?wait=60`))).toBeDefined();
  });

  test("Accept or format picks the report's form", async () => {
    const { id } = await shared.api.upload(await capture());
    const get = (query, accept) =>
      shared.api.send("GET", `/v1/bundles/${id}${query}`, undefined, { accept });

    expect((await get("", "text/html,*/*;q=0.8")).type).toBe("application/json");
    expect((await get("", "text/plain")).body).toContain(RULE);
    expect((await get("?format=markdown", "application/json")).type).toBe("text/markdown");
    expect((await get("?format=sarif", "*/*")).body.version).toBe("2.1.0");
    expect((await get("?format=pdf", "*/*")).body.detail).toContain("markdown");
  });

  test("the same bytes give the first report, unless they are for another cluster", async () => {
    const [bytes, cluster] = [await capture(), fresh("twin")];
    const racing = await Promise.all([1, 2, 3].map(() => shared.api.upload(bytes, { cluster })));
    const byUids = await shared.api.upload(bytes);
    const elsewhere = await shared.api.upload(bytes, { cluster: fresh("other") });

    expect(new Set([...racing, byUids].map(({ id }) => id)).size).toBe(1);
    expect(racing.filter(({ duplicate }) => duplicate)).toHaveLength(2);
    expect(faultOf(byUids).issue.occurrences).toBe(1);
    expect(elsewhere.id).not.toBe(byUids.id);
  });

  test.each([
    ["nothing", async () => "", "empty"],
    ["binary", async () => Buffer.concat([Buffer.alloc(9), randomBytes(999)]), "unreadable"],
    [
      "what curl -d makes of an archive",
      async () => (await capture()).filter((byte) => byte !== 0),
      "unreadable",
    ],
    ["a paste inside JSON", async () => JSON.stringify({ text: PASTE }), "unreadable"],
    ["a URL-encoded paste", async () => new URLSearchParams({ text: PASTE }), "unreadable"],
  ])("%s is refused, and leaves nothing behind", async (_, make, code) => {
    const ticket = fresh("bad");
    const before = await shared.server.blobs();
    const { status, type, body } = await shared.api.send(
      "POST",
      `/v1/bundles?ticket=${ticket}`,
      await make(),
    );

    expect([status, type, body.code]).toEqual([422, "application/problem+json", code]);
    expect(await shared.api.items(`/v1/bundles?ticket=${ticket}`)).toEqual([]);
    expect(before).toEqual(expect.arrayContaining(await shared.server.blobs()));
  });

  test("bad input that was acknowledged stays as failed, with its reason", async () => {
    const { id } = await shared.api.ok("POST", "/v1/bundles", Buffer.alloc(777), {
      prefer: "respond-async",
    });
    const failed = await shared.api.get(`/v1/bundles/${id}?wait=60`);
    expect(failed).toMatchObject({
      status: "failed",
      error: { detail: expect.stringContaining("ipvsadm") },
    });

    const trace = await shared.api.send("POST", `/v1/bundles/${id}/traces`, {
      from: "node:a",
      to: "10.0.0.1",
    });
    expect(trace.status).toBe(409);
    expect(
      faultOf(await shared.api.ok("POST", `/v1/bundles/${id}/files`, await capture())),
    ).toBeDefined();
  });

  test.each([
    ["custmer=acme", "customer"],
    ["capturedAt=yesterday", "capturedAt"],
    ["capturedAt=2026-03-01T12:00:00", "zone"],
    ["cluster=a&cluster=b", "cluster"],
    ["cluster=a%0Ab", "one line"],
    ["mute=no-such-rule=why", "no-such-rule"],
    [`mute=${RULE}`, "reason"],
  ])("?%s is refused by name", async (query, word) => {
    const { status, body } = await shared.api.send("POST", `/v1/bundles?${query}`, "text");
    expect([status, body.detail]).toEqual([400, expect.stringContaining(word)]);
  });

  test.each(["custmer", "Cluster", "captured_at", "format"])(
    "the form field %s is refused, and not read as a file",
    async (field) => {
      const form = formOf(captureFiles(), { [field]: "text" });
      const { status, body } = await shared.api.send("POST", "/v1/bundles", form);
      expect([status, body.detail]).toEqual([400, expect.stringContaining(field)]);
    },
  );

  test("curl -T adds a file at /files, and is sent there from the bundle's address", async () => {
    const { id } = await shared.api.upload(await capture());
    const astray = await shared.api.send("PUT", `/v1/bundles/${id}`, PASTE);
    expect([astray.status, astray.body.detail]).toEqual([400, expect.stringContaining("/files")]);

    const added = await shared.api.ok("PUT", `/v1/bundles/${id}/files?name=more.txt`, PASTE);
    expect(added.files.map(({ name }) => name)).toEqual(["upload", "more.txt"]);
  });

  test("a time's plus need not be escaped", async () => {
    const bundle = await shared.api.ok(
      "POST",
      "/v1/bundles?capturedAt=2025-03-01T12:00:00+02:00",
      await capture(),
    );
    expect(bundle.capturedAt).toBe("2025-03-01T10:00:00.000Z");
  });

  test.each([
    ["multipart/form-data", "--x\r\n"],
    [
      "multipart/form-data; boundary=x",
      '--x\r\nContent-Disposition: form-data; name="f"; filename="a"\r\n\r\ncut',
    ],
    ["multipart/form-data; boundary=x", "no parts at all"],
  ])("a broken form is refused (%#)", async (type, content) => {
    const { status, body } = await shared.api.send("POST", "/v1/bundles", content, {
      "content-type": type,
    });
    expect([status, body.detail]).toEqual([400, expect.stringContaining("multipart")]);
  });

  test("a muted finding stays visible, and makes no issue", async () => {
    const bundle = await shared.api.upload(await capture(), { mute: `${RULE}=known, a=b` });
    expect(faultOf(bundle).muted).toEqual({ reason: "known, a=b" });
    expect(await shared.api.items(`/v1/issues?cluster=${bundle.cluster.id}&rule=${RULE}`)).toEqual(
      [],
    );
  });

  test("a client that hangs up leaves no bundle and no blob", async () => {
    const ticket = fresh("gone");
    const before = await shared.server.blobs();
    const upload = openRequest(`${shared.api.url}/v1/bundles?ticket=${ticket}`, "POST", {
      authorization: `Bearer ${ADMIN_TOKEN}`,
      "content-length": 20 * 2 ** 20,
    });
    await upload.write(await tarOf({ ...captureFiles(), "core.bin": randomBytes(7 * 2 ** 20) }));
    upload.hangUp();

    await shared.api.upload(await capture());
    expect(await shared.api.items(`/v1/bundles?ticket=${ticket}`)).toEqual([]);
    await expect.poll(shared.server.blobs, { timeout: 30_000 }).toHaveLength(before.length + 1);
  });
}
