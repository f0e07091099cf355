import type { Bytes } from "../bytes.ts";
import { damaged } from "./sniff.ts";

export async function* unxz(_packed: Bytes): Bytes {
  yield* [];
  throw damaged("xz", "no decoder");
}
