import { createHash } from "node:crypto";

/** Numbers in [0, 1), the same for the same seed (mulberry32). */
export function seeded(seed: string): () => number {
  let state = digest(seed).readInt32LE();
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** kube-proxy walks Go maps, so every node has its rules in an order of its own. */
export function shuffled<Item>(items: readonly Item[], seed: string): Item[] {
  const random = seeded(seed);
  return items
    .map((item) => ({ item, rank: random() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}

export function hex(seed: string, length: number): string {
  return digest(seed).toString("hex").slice(0, length);
}

export function uid(seed: string): string {
  return hex(seed, 32).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export function mac(seed: string): string {
  return `b6${hex(seed, 10).replace(/../g, ":$&")}`;
}

/** Sixteen base-32 digits, as in the names of kube-proxy's chains. */
export function chainHash(seed: string): string {
  const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
  return [...digest(seed).subarray(0, 16)].map((byte) => digits[byte % 32]).join("");
}

function digest(seed: string): Buffer {
  return createHash("sha256").update(seed).digest();
}
