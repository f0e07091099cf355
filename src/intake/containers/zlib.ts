import { createGunzip, createInflateRaw } from "node:zlib";
import { type Bytes, CHUNK_BYTES, slices } from "../bytes.ts";
import { damaged } from "./sniff.ts";

/** Deflate expands at most about 1,000 times, so this bounds what one step can produce. */
const STEP_BYTES = 16 * 1024;
/** Room for what most steps produce, since zlib pauses at each buffer that fills. */
const OUTPUT_BYTES = 256 * 1024;

/**
 * Steps zlib by hand, since a piped stream discards its buffered output when it meets damage, and
 * what comes before the damage is still wanted.
 */
export async function* inflate(packed: Bytes, container: "gzip" | "zip"): Bytes {
  const create = container === "gzip" ? createGunzip : createInflateRaw;
  const stream = create({ chunkSize: OUTPUT_BYTES });
  const output: Uint8Array[] = [];
  let failure: unknown;
  let ended = false;
  let wake = (): void => {};

  stream.on("data", (chunk) => output.push(...slices(chunk, CHUNK_BYTES)));
  stream.on("error", (error) => {
    failure = error;
    wake();
  });
  stream.on("end", () => {
    ended = true;
    wake();
  });

  function start(slice?: Uint8Array): Promise<void> | undefined {
    if (ended || failure) return undefined;
    return new Promise((resolve) => {
      wake = resolve;
      if (slice) stream.write(slice, () => resolve());
      else stream.end();
    });
  }

  // On Node, zlib takes each step in another thread while the last one's output is being read.
  let running: Promise<void> | undefined;
  async function* advance(next: () => typeof running): Bytes {
    await running;
    const [ready, hasFailed] = [output.splice(0), failure !== undefined];
    running = next();
    yield* ready;
    if (hasFailed) throw damaged(container, failure);
  }

  try {
    for await (const chunk of packed) {
      for (const slice of slices(chunk, STEP_BYTES)) yield* advance(() => start(slice));
    }
    yield* advance(start);
    yield* advance(() => undefined);
  } catch (error) {
    // An outer archive may be what is damaged, and then the last step's output still counts.
    await running;
    yield* output.splice(0);
    throw error;
  } finally {
    stream.destroy();
  }
}
