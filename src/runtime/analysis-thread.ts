import { getPriority, setPriority } from "node:os";
import { getHeapStatistics } from "node:v8";
import { parentPort, workerData } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { createEngine, type Loaded } from "../service/bundles/engine.ts";
import { problemOf } from "../service/problem.ts";
import { MINUTE } from "../service/time.ts";
import { temporarySpool } from "./files.ts";
import { loadRules } from "./load-rules.ts";
import { openBlobs, spoolFolder } from "./node/storage.ts";
import type { Answer, TaskMessage, ThreadSetup } from "./node/thread-messages.ts";

// Runs one task at a time for the pool, and keeps the last few captures for the next trace.

const { storage, limits, rulePaths }: ThreadSetup = workerData;

const CAPTURES_KEPT = 4;
/** Past this share of the heap, captures are dropped before another is loaded. */
const CROWDED = 0.4;
const BELOW_REQUESTS = 5;

const unclosed: Loaded["close"][] = [];
const captures = new LRUCache<string, Loaded>({
  max: CAPTURES_KEPT,
  ttl: 15 * MINUTE,
  updateAgeOnGet: true,
  // Only the means to close it is kept: a comparison may still be quoting from it.
  dispose: ({ close }) => unclosed.push(close),
});

async function remember(version: string, load: () => Promise<Loaded>): Promise<Loaded> {
  const kept = captures.get(version);
  if (kept) return kept;

  const heap = getHeapStatistics();
  if (heap.used_heap_size > heap.heap_size_limit * CROWDED) captures.clear();

  const loaded = await load();
  captures.set(version, loaded);
  return loaded;
}

const engine = createEngine({
  blobs: await openBlobs(storage),
  limits,
  rules: await loadRules(rulePaths),
  openSpool: () => temporarySpool(spoolFolder(storage.folder)),
  remember,
});

async function answer({ name, storedInput, given }: TaskMessage): Promise<Answer> {
  try {
    const result = await engine(name, storedInput, given);
    return { result, holding: [...captures.keys()] };
  } catch (error) {
    const holding = [...captures.keys()];
    const problem = problemOf(error);
    if (!problem) return { error, holding };
    const { code, message: detail, extras } = problem;
    return { problem: { code, detail, extras }, holding };
  }
}

let isBusy = false;

async function tidy(): Promise<void> {
  if (isBusy) return;
  captures.purgeStale();
  await Promise.allSettled(unclosed.splice(0).map((close) => close()));
}

parentPort?.on("message", async (task: TaskMessage) => {
  isBusy = true;
  parentPort?.postMessage(await answer(task));
  isBusy = false;
  await tidy();
});
setInterval(tidy, MINUTE).unref();

// On Linux this lowers the calling thread alone, so requests get the CPU first.
if (process.platform === "linux") setPriority(Math.min(19, getPriority() + BELOW_REQUESTS));
