import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import { load, traceCapture } from "../../analysis/index.ts";
import { openPaths } from "../../runtime/files.ts";
import { traceBatch } from "../batch.ts";

export async function runTrace(
  paths: readonly string[],
  options: { batch?: string; from?: string; to?: string; via?: string; proto?: string },
): Promise<void> {
  const { inputs, spool, close } = await openPaths(paths);
  try {
    const capture = await load(inputs, { spool });
    const { batch } = options;
    const lines =
      batch === undefined
        ? JSON.stringify(options)
        : await text(batch === "-" ? process.stdin : createReadStream(batch));
    for await (const traces of traceBatch(lines, (requests) => traceCapture(capture, requests))) {
      for (const trace of traces) process.stdout.write(`${JSON.stringify(trace)}\n`);
    }
  } finally {
    await close();
  }
}
