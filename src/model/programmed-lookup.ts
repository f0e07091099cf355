import type { Frontend } from "./programmed-types.ts";

// Fifty nodes each look up thousands of frontends. An array of hashes, scanned natively, takes four
// bytes for each where a Map takes about a hundred.

export function hashFrontend(frontend: Pick<Frontend, "ip" | "port"> | undefined): number {
  if (!frontend) return 0;
  const { ip = 0, port } = frontend;
  const low = typeof ip === "number" ? ip : Number(BigInt.asUintN(32, ip));
  return (Math.imul(low, 65_537) + port) | 0;
}

export function positionsOf(hashes: Int32Array, wanted: number): number[] {
  const positions: number[] = [];
  for (let at = hashes.indexOf(wanted); at >= 0; at = hashes.indexOf(wanted, at + 1)) {
    positions.push(at);
  }
  return positions;
}

export function sameFrontend(a: Frontend, b: Frontend): boolean {
  return a.ip === b.ip && a.port === b.port && a.protocol === b.protocol && a.family === b.family;
}
