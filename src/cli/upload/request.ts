import { setTimeout as sleep } from "node:timers/promises";
import { parseJson } from "../../base/json.ts";
import type { Progress } from "../progress.ts";

export interface Connection {
  readonly token?: string;
  readonly retries: number;
  /** Milliseconds since the epoch. */
  readonly deadline: number;
  readonly progress: Progress;
}

export interface Upload {
  readonly size: number;
  readonly type?: string;
  open(): AsyncIterable<Uint8Array>;
}

interface Failure {
  readonly message: string;
  readonly passing: boolean;
  readonly retryAfter?: string | null;
}

const PASSING_STATUSES = new Set([408, 429, 502, 503, 504]);
const PASSING_CODES = /^(?:ECONN|EPIPE|ETIMEDOUT|EAI_AGAIN|E\w+UNREACH|UND_ERR_)/;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const ADVICE = new Map([
  [401, "The token goes in DEADHOP_TOKEN, or in the Action's server-token."],
  [404, "Check the server's address."],
]);

/** The JSON that the server answers with, after retrying whatever may pass. */
export async function requestJson(
  url: URL,
  connection: Connection,
  upload?: Upload,
): Promise<unknown> {
  for (let attempt = 0; ; attempt++) {
    const result = await tryOnce(url, connection, upload).catch((error) => unreachable(url, error));
    if ("json" in result) return result.json;

    const { message, passing, retryAfter } = result;
    if (!passing || attempt >= connection.retries) throw new Error(message);

    const seconds = askedDelay(retryAfter) ?? 2 ** attempt;
    if (Date.now() + seconds * 1000 > connection.deadline) {
      throw new Error(`${message} Waiting ${seconds} s to try again would pass the timeout.`);
    }
    connection.progress.note(`${message} Trying again in ${seconds} s.`);
    await sleep(seconds * 1000);
  }
}

async function tryOnce(
  url: URL,
  { token, deadline }: Connection,
  upload?: Upload,
): Promise<{ json: unknown } | Failure> {
  const headers = new Headers({ accept: "application/json" });
  if (token) headers.set("authorization", `Bearer ${token}`);
  if (upload) headers.set("content-type", upload.type ?? "application/octet-stream");
  if (upload) headers.set("content-length", String(upload.size));

  const response = await fetch(url, {
    headers,
    // Following a redirect would take the token along, and makes fetch keep the body in memory.
    redirect: "error",
    signal: AbortSignal.timeout(Math.min(Math.max(deadline - Date.now(), 0), LONGEST_TIMER_MS)),
    // Node takes an async iterable as a body, which the DOM's types do not know.
    ...(upload && ({ method: "POST", body: upload.open(), duplex: "half" } as object)),
  });

  const json = parseJson(await response.text());
  if (response.ok) return { json };

  const { status, statusText } = response;
  const said = [detailOf(json) ?? `${statusText}.`, ADVICE.get(status)].filter(Boolean).join("\n");
  return {
    message: `${url.origin} answered ${status}: ${said}`,
    passing: PASSING_STATUSES.has(status),
    retryAfter: response.headers.get("retry-after"),
  };
}

function unreachable(url: URL, error: Error): Failure {
  if (error.name === "TimeoutError") {
    return { message: `${url.origin} did not answer within the timeout.`, passing: false };
  }

  const cause: NodeJS.ErrnoException = error.cause instanceof Error ? error.cause : error;
  const advice = cause.message.includes("redirect") ? " Give the address that it leads to." : "";
  return {
    message: `Cannot reach ${url.origin}: ${cause.message || cause.code}.${advice}`,
    passing: PASSING_CODES.test(cause.code ?? ""),
  };
}

/** Retry-After holds seconds or a date. */
function askedDelay(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  if (/^\d+$/.test(header)) return Number(header);

  const seconds = Math.ceil((Date.parse(header) - Date.now()) / 1000);
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
}

function detailOf(problem: unknown): string | undefined {
  const hasDetail = typeof problem === "object" && problem !== null && "detail" in problem;
  return hasDetail ? String(problem.detail) : undefined;
}
