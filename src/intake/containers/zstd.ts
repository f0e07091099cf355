import type { Buffer } from "node:buffer";
import { Decompress } from "fzstd";
import { type Bytes, slices } from "../bytes.ts";
import { damaged } from "./sniff.ts";

/** Four bytes can stand for a block of 128 KiB, so one step yields at most 32 MiB. */
const STEP_BYTES = 1024;

const SINGLE_SEGMENT = 0x20;

/** The memory that the first frame asks for (RFC 8878, section 3.1.1.1). */
export function windowOf(head: Buffer): number {
  const [magic, , , , descriptor = 0, window = 0] = head;
  if (magic !== 0x28 || head.length < 18) return 0;
  if (!(descriptor & SINGLE_SEGMENT)) return 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8);

  const sizeAt = 5 + ([0, 1, 2, 4][descriptor & 3] ?? 0);
  return head.readUIntLE(sizeAt, [1, 2, 4, 6][descriptor >> 6] ?? 1);
}

export async function* unzstd(packed: Bytes): Bytes {
  const output: Uint8Array[] = [];
  const decoder = new Decompress((chunk) => output.push(chunk));

  function* step(slice: Uint8Array, isLast: boolean): Iterable<Uint8Array> {
    let failure: unknown;
    try {
      decoder.push(slice, isLast);
    } catch (error) {
      failure = error;
    }
    yield* output.splice(0);
    if (failure) throw damaged("zstd", failure);
  }

  for await (const chunk of packed) {
    for (const slice of slices(chunk, STEP_BYTES)) yield* step(slice, false);
  }
  yield* step(new Uint8Array(), true);
}
