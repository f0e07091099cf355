import { setTimeout as sleep } from "node:timers/promises";
import type { Mute } from "../../analysis/index.ts";
import { watched } from "../../intake/bytes.ts";
import { redactText } from "../../intake/index.ts";
import type { Input } from "../../intake/input.ts";
import { describeBytes } from "../../intake/limits.ts";
import type { AnalysedBundle, BundleView } from "../../service/views.ts";
import type { Progress } from "../progress.ts";
import { type Connection, requestJson, type Upload } from "./request.ts";

export interface Server {
  readonly url: URL;
  readonly token?: string;
  readonly retries: number;
  readonly timeoutSeconds: number;
}

export interface Details {
  readonly name: string;
  readonly customer?: string;
  readonly cluster?: string;
  readonly ticket?: string;
  readonly symptom?: string;
  readonly capturedAt?: number;
  readonly mutes: readonly Mute[];
}

const LONG_POLL_SECONDS = 20;
const POLL_PAUSE_MS = 250;

/** The base of the server's routes. Its path is kept, for a server behind a prefix. */
export function parseServer(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new Error(`"${address}" is not a server's address, such as http://localhost:8787.`);
  }
  if (url.username || url.password) {
    throw new Error("The server's address holds a password. Give a token instead.");
  }

  url.pathname = `${url.pathname.replace(/\/(?:v1\/bundles\/?)?$/, "")}/`;
  return url;
}

/** Sends the body and waits for its report. A repeat is safe: the server knows the bytes. */
export async function uploadBundle(
  server: Server,
  body: Input,
  details: Details,
  progress: Progress,
): Promise<AnalysedBundle> {
  const connection = connectionTo(server, progress);
  const { deadline } = connection;

  const target = new URL(`v1/bundles?${toQuery(details)}`, server.url);
  let bundle = await requestBundle(target, connection, reporting(body, progress));

  while (bundle.status !== "done" && bundle.status !== "failed") {
    const { id, status, url } = bundle;
    const wait = Math.min(LONG_POLL_SECONDS, Math.floor((deadline - Date.now()) / 1000) - 1);
    if (wait < 0) throw new Error(`The upload is stored, and still ${status}. See ${url}`);

    await sleep(POLL_PAUSE_MS);
    progress.show(() => `Uploaded. The analysis is ${status}.`);
    const page = new URL(`v1/bundles/${encodeURIComponent(id)}?wait=${wait}`, server.url);
    bundle = await requestBundle(page, connection);
  }

  if (bundle.status === "done" && "findings" in bundle) return bundle;
  throw new Error(`The analysis failed: ${bundle.error?.detail ?? "no reason"} See ${bundle.url}`);
}

export function connectionTo(server: Server, progress: Progress): Connection {
  const deadline = Date.now() + server.timeoutSeconds * 1000;
  return { token: checkToken(server), retries: server.retries, deadline, progress };
}

/** fetch would quote a malformed header, token and all, in its error. */
function checkToken(server: Server): string | undefined {
  const token = server.token?.trim();
  if (!token || /^[!-~]+$/.test(token)) return token;
  throw new Error("The token holds a space or another character that no token has.");
}

function toQuery({ mutes, capturedAt, symptom, ...texts }: Details): URLSearchParams {
  const query = new URLSearchParams();

  for (const [key, value] of Object.entries(texts)) if (value) query.set(key, value);
  // Proxies log the query.
  if (symptom) query.set("symptom", redactText(symptom));
  if (capturedAt !== undefined) query.set("capturedAt", new Date(capturedAt).toISOString());
  for (const { rule, fingerprint, reason } of mutes) {
    query.append("mute", `${rule ?? fingerprint}=${reason}`);
  }
  return query;
}

function reporting({ size, open }: Input, progress: Progress): Upload {
  const show = (_: Uint8Array, sent: number) => {
    progress.show(() => `Sent ${describeBytes(sent)} of ${describeBytes(size)}`);
  };
  return { size, open: () => watched(open(), show) };
}

async function requestBundle(
  url: URL,
  connection: Connection,
  upload?: Upload,
): Promise<BundleView> {
  const answer = await requestJson(url, connection, upload);
  if (isBundle(answer)) return answer;
  throw notDeadhop(url);
}

export function notDeadhop({ origin }: URL): Error {
  return new Error(`${origin} does not answer as a deadhop server does. Check the address.`);
}

function isBundle(answer: unknown): answer is BundleView {
  return typeof answer === "object" && answer !== null && "id" in answer && "status" in answer;
}
