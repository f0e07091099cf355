import type { Located } from "../model/source.ts";

/** Pods come and go within this time, so captures further apart cannot be compared. */
const ONE_MOMENT_MS = 10 * 60_000;

/** Whether two facts are known to have been captured at different times. */
export function capturedApart(a: Located, b: Located): boolean {
  const [first, second] = [a.source.capturedAt, b.source.capturedAt];
  return first !== undefined && second !== undefined && Math.abs(first - second) > ONE_MOMENT_MS;
}
