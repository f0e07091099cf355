import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { afterAll, onTestFinished } from "vitest";
import { runBuild } from "./build.ts";

export const EXAMPLE = resolve("examples/node-ip-captured.tar.gz");

/** A build for one test file. */
export function buildWith(script: string) {
  const { folder, remove } = runBuild(script);
  afterAll(remove);
  return folder;
}

export function folderWith(files: Record<string, string | Uint8Array> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "deadhop-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));

  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function unpackExample(folder: string) {
  mkdirSync(folder, { recursive: true });
  execFileSync("tar", ["-xzf", EXAMPLE, "-C", folder]);
  return folder;
}

/** With only the given environment, so that no real token, proxy or server can be picked up. */
export async function runNode(args: string[], { cwd = tmpdir(), env = {}, input = "" } = {}) {
  const child = spawn(process.execPath, args, { cwd, env });
  child.stdin.on("error", () => {}).end(input);

  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { status, stdout, stderr };
}

/** A server on loopback. `answer` gives `{ status, json, headers }`, or nothing to hang up. */
export async function standIn(answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { method, headers } = incoming;
    const url = new URL(incoming.url, `http://${headers.host}`);
    const request = { method, headers, url, body: await buffer(incoming), at: Date.now() };
    requests.push(request);

    const reply = await answer(request, requests.length);
    if (!reply) return response.destroy();
    response.writeHead(reply.status ?? 200, {
      "content-type": "application/json",
      ...reply.headers,
    });
    response.end(JSON.stringify(reply.json));
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
