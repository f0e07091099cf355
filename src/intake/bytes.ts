import { Buffer } from "node:buffer";
import type { Input } from "./input.ts";

export type Bytes = AsyncIterable<Uint8Array>;

/** How much of a file decides what it is. Fixed, so that chunking cannot change the decision. */
const HEAD_BYTES = 8192;
export const CHUNK_BYTES = 64 * 1024;

export interface Peeked {
  readonly head: Buffer;
  /** Whether `head` is all there is. */
  readonly isWhole: boolean;
  /** Everything, from the first byte. A failure met while peeking is thrown in its place. */
  readonly bytes: Bytes;
  /** What reading has failed with so far, even if `bytes` was not read up to there. */
  failure(): unknown;
  close(): Promise<void>;
}

export async function peek(source: Bytes, size = HEAD_BYTES): Promise<Peeked> {
  const iterator = source[Symbol.asyncIterator]();
  const taken: Uint8Array[] = [];
  let length = 0;
  let ended = false;
  let failure: unknown;

  try {
    while (!ended && length <= size) {
      const next = await iterator.next();
      if (next.done) {
        ended = true;
      } else {
        taken.push(next.value);
        length += next.value.length;
      }
    }
  } catch (error) {
    failure = error;
  }

  async function* replay(): Bytes {
    yield* taken.splice(0);
    if (failure) throw failure;
    try {
      if (!ended) yield* { [Symbol.asyncIterator]: () => iterator };
    } catch (error) {
      failure = error;
      throw error;
    }
  }

  if (failure && length === 0) throw failure;
  return {
    head: Buffer.concat(taken, Math.min(length, size)),
    isWhole: ended,
    bytes: replay(),
    failure: () => failure,
    close: async () => void (await iterator.return?.()),
  };
}

/** The same bytes. `watch` sees each chunk first, with the size so far, and may throw to end them. */
export async function* watched(
  bytes: Bytes,
  watch: (chunk: Uint8Array, size: number) => void,
): Bytes {
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    watch(chunk, size);
    yield chunk;
  }
}

export function* slices(bytes: Uint8Array, size: number): Iterable<Uint8Array> {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

/** An input held in memory. */
export function memoryInput(name: string, content: string | Uint8Array, alone?: boolean): Input {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  return {
    name,
    size: bytes.length,
    alone,
    async *open(range) {
      yield* slices(bytes.subarray(range?.start, range?.end), CHUNK_BYTES);
    },
  };
}
