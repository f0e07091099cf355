import { createGunzip, createInflateRaw } from "node:zlib";
import { type Bytes, slices } from "../bytes.ts";
import { damaged } from "./sniff.ts";

/** Deflate expands at most about 1,000 times, so this bounds what one step can produce. */
const STEP_BYTES = 16 * 1024;
const OUTPUT_BYTES = 64 * 1024;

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

  stream.on("data", (chunk) => output.push(chunk));
  stream.on("error", (error) => {
    failure = error;
    wake();
  });
  stream.on("end", () => {
    ended = true;
    wake();
  });

  async function* step(slice?: Uint8Array): Bytes {
    if (!ended && !failure) {
      await new Promise<void>((resolve) => {
        wake = resolve;
        if (slice) stream.write(slice, () => resolve());
        else stream.end();
      });
    }
    yield* output.splice(0);
    if (failure) throw damaged(container, failure);
  }

  try {
    for await (const chunk of packed) {
      for (const slice of slices(chunk, STEP_BYTES)) yield* step(slice);
    }
    yield* step();
  } finally {
    stream.destroy();
  }
}
