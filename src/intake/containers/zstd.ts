import { Decompress } from "fzstd";
import { type Bytes, slices } from "../bytes.ts";
import { damaged } from "./sniff.ts";

/** Four bytes can stand for a block of 128 KiB, so one step yields at most 32 MiB. */
const STEP_BYTES = 1024;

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
