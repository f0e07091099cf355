import type { Check, Stop } from "../../trace/types.ts";

/** Where the branches of a path that fail were stopped. */
export function stopsOf(check: Check): Stop[] {
  return check.trace.paths.flatMap(({ outcome, stop }) => {
    return stop && outcome !== "delivered" && outcome !== "unknown" ? [stop] : [];
  });
}

/** Whether a path starts, ends or is stopped on one of these nodes. */
export function touches(check: Check, nodes: ReadonlySet<string>): boolean {
  const places = [check.fromNode, check.toNode, ...stopsOf(check).map(({ at }) => at)];
  return places.some((place) => place !== undefined && nodes.has(place));
}
