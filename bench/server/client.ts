import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type IncomingHttpHeaders, request } from "node:http";
import { join } from "node:path";
import { startNode } from "../../test/server/support/node-server.ts";
import { checkFindings } from "../harness/bundles.ts";
import type { Bench } from "../harness/row.ts";

export interface Answer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
  /** From the request's start to the answer's last byte. */
  readonly seconds: number;
}

export interface Server {
  readonly url: string;
  stop(): Promise<void>;
}

const TOKEN = "a-token-for-the-benchmark-only";

/** A real capture of a two-node lab cluster. */
export const LAB = readFileSync(
  join(import.meta.dirname, "../../examples/node-ip-captured.tar.gz"),
);

/** `deadhop serve` with a token and its defaults, but for the limit on uploads a minute. */
export function serve({ cli }: Bench, settings: Record<string, string> = {}): Promise<Server> {
  return startNode(cli, {
    DEADHOP_ADMIN_TOKEN: TOKEN,
    DEADHOP_UPLOADS_PER_MINUTE: "0",
    ...settings,
  });
}

/** Not `fetch`, whose own time would be added to both sides of a ratio, and flatter it. */
export async function send(url: string, content?: Uint8Array | string): Promise<Answer> {
  const startedAt = performance.now();
  const method = content === undefined ? "GET" : "POST";
  const sent = request(url, { method, headers: { authorization: `Bearer ${TOKEN}` } });
  const [response] = await once(sent.end(content), "response");

  const chunks: Buffer[] = [];
  await once(
    response.on("data", (chunk: Buffer) => chunks.push(chunk)),
    "end",
  );
  const seconds = (performance.now() - startedAt) / 1000;
  const { statusCode: status, headers } = response;
  return { status, headers, body: Buffer.concat(chunks), seconds };
}

export function succeeded(answer: Answer): Answer {
  if (answer.status < 300) return answer;
  throw new Error(`The server answered ${answer.status}: ${answer.body}`);
}

export function jsonOf(answer: Answer) {
  return JSON.parse(succeeded(answer).body.toString());
}

/** To a new cluster each time, since the same bytes for the same cluster are not analysed again. */
export function uploadTo({ url }: Server, bundle: Uint8Array): Promise<Answer> {
  return send(`${url}/v1/bundles?cluster=${randomUUID()}`, bundle);
}

export function checkLabReport(answer: Answer): void {
  const report = jsonOf(answer);
  if (report.status !== "done" || report.duplicate) throw new Error("It was not analysed.");

  const causes = report.findings.filter(({ causedBy }) => causedBy.length === 0);
  checkFindings("The example", [{ rule: "ipvs-node-ip-captured" }], {
    ...report,
    findings: causes,
  });
}

/** Asks until the analysis has ended. */
export async function finalReport({ url }: Server, first: Answer) {
  let report = jsonOf(first);
  while (report.status === "queued" || report.status === "running") {
    await new Promise((resolve) => setTimeout(resolve, 100));
    report = jsonOf(await send(`${url}/v1/bundles/${report.id}`));
  }
  if (report.status !== "done") throw new Error(`The analysis failed: ${report.error.detail}`);
  return report;
}
