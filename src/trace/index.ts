import type { Snapshot } from "../model/snapshot.ts";
import { FULL_BOUNDS } from "./explore.ts";
import { exploreProbe, toTrace } from "./outcome.ts";
import { resolveRequest } from "./request.ts";
import type { Trace, TraceRequest } from "./types.ts";

export { type HookPacket, type HookVerdict, traceHook } from "./hook-trace.ts";
export { reachability } from "./reachability/index.ts";
export { lookUpRoute, type RouteLookup, type RouteQuery } from "./routing/lookup.ts";
export { type Arrival, checkSource, type SourceCheck } from "./routing/source-check.ts";

/** What happens to one connection. Throws TraceRequestError. */
export function trace(snapshot: Snapshot, request: TraceRequest): Trace {
  const probe = resolveRequest(snapshot, request);
  return toTrace(request, exploreProbe(snapshot, probe, FULL_BOUNDS));
}
