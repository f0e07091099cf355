// Checks that each case gives the same findings through the Worker as through the command line.
// usage: tsx .ci/worker-parity.ts FOLDER [CLI], where FOLDER holds cases with an input/ each
import { deepStrictEqual } from "node:assert";
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ADMIN_TOKEN, clientOf } from "../test/server/support/client.ts";
import { buildWorker, startWorker } from "../test/server/support/worker-server.ts";

const [folder = "", cli = "dist/cli.js"] = process.argv.slice(2);
const cases = readdirSync(folder).filter((name) => existsSync(join(folder, name, "input")));

async function output(program: string, args: string[]): Promise<Buffer> {
  const options = { encoding: "buffer", maxBuffer: 2 ** 30 } as const;
  return (await promisify(execFile)(program, args, options)).stdout;
}

function diagnosisOf({ verdict, findings, leads }) {
  const untracked = findings.map(({ issue, seenBefore, similar, ...finding }) => finding);
  return { verdict, findings: untracked, leads };
}

const build = mkdtempSync(join(tmpdir(), "deadhop-worker-"));
const server = await startWorker(buildWorker(build), {
  DEADHOP_ADMIN_TOKEN: ADMIN_TOKEN,
  DEADHOP_WAIT_SECONDS: "120",
});
const api = clientOf(server.url, ADMIN_TOKEN);

let [same, findings] = [0, 0];
try {
  for (const name of cases) {
    const input = join(folder, name, "input");
    const archive = await output("tar", ["-czf", "-", "--sort=name", "-C", input, "."]);
    const [local, remote] = await Promise.all([
      output(process.execPath, [cli, "analyze", input, "--format", "json", "--fail-on", "never"]),
      api.upload(archive, { cluster: name }),
    ]);

    if (remote.status !== "done")
      throw new Error(`${name} is ${remote.status}:\n${server.output()}`);

    findings += remote.findings.length;
    try {
      deepStrictEqual(diagnosisOf(remote), diagnosisOf(JSON.parse(local.toString())));
      same++;
    } catch (error) {
      console.log(`${name}: the Worker (+) and the command line (-) differ\n${error.message}`);
    }
  }
} finally {
  await server.stop();
  rmSync(build, { recursive: true });
}

console.log(`${same} of ${cases.length} cases agree, with ${findings} findings`);
process.exitCode = cases.length > 0 && same === cases.length ? 0 : 1;
