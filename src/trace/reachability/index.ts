import { derived, type Snapshot } from "../../model/snapshot/snapshot.ts";
import { isPolicyChain, limitsSources } from "../dataplane/netfilter/firewall/policy-chains.ts";
import type { Bounds } from "../engine/explore.ts";
import { exploreProbe, overall, toPath, toTrace } from "../engine/outcome.ts";
import { resolveRequest } from "../resolve-request.ts";
import {
  type Check,
  type Reachability,
  type Trace,
  type TraceRequest,
  TraceRequestError,
} from "../types.ts";
import {
  originsOf,
  type Planned,
  planApiserver,
  planNodeToNode,
  planPodToPod,
  SMALL_CLUSTER,
} from "./plan.ts";
import { planClients } from "./plan-clients.ts";
import { planHeadless } from "./plan-headless.ts";
import { chooseServices, planDns, planServices } from "./plan-services.ts";
import { statusOf } from "./status.ts";

/** A large cluster has many more paths to trace, and they overlap, so each follows fewer backends. */
const SMALL_BOUNDS: Bounds = { width: 6, passes: 48 };
const LARGE_BOUNDS: Bounds = { width: 2, passes: 24 };

/** The paths that the cluster depends on, one for each class of equivalent paths. */
export const reachability = derived((snapshot: Snapshot): Reachability => {
  const origins = originsOf(snapshot);
  if (origins.nodes.length === 0) {
    const covered = "No path was traced: no Ready node's addresses or routes were captured.";
    return { checks: [], covered };
  }

  const services = chooseServices(snapshot);
  const plans = [
    ...planApiserver(origins),
    ...planNodeToNode(origins),
    ...planPodToPod(origins),
    ...planHeadless(origins),
    ...planDns(origins),
    ...planServices(origins, services),
    ...planClients(origins),
  ];
  const bounds = origins.nodes.length > SMALL_CLUSTER ? LARGE_BOUNDS : SMALL_BOUNDS;
  const checks = plans.flatMap((planned) => check(snapshot, planned, bounds) ?? []);

  const nodes = snapshot.hosts.filter((host) => host.isNode).length;
  const covered =
    checks.length === 0
      ? "No path was traced: the capture shows no pair of nodes, and no Service with endpoints."
      : `Traced ${checks.length} paths from ${origins.nodes.length} of ${nodes} nodes, through ${services.length} of ${snapshot.facts("service").length} Services and up to ${bounds.width} backends of each. Left out: nodes that are not Ready or not captured, Services without ready endpoints, and paths like one that was traced.`;
  return { checks, covered };
});

const hasPolicyChains = derived((snapshot: Snapshot): boolean => {
  const tables = snapshot.hosts.flatMap((host) => host.facts("firewall-table"));
  const filters = tables.filter(({ name }) => name !== "nat" && name !== "kube-proxy");
  const names = filters.flatMap((table) => [...table.chains()].map(({ name }) => name));
  // kube-proxy makes its chains for source ranges even where no Service has any.
  const hasNoRanges =
    snapshot.listing("services") &&
    snapshot.facts("service").every(({ sourceRanges }) => sourceRanges?.length === 0);
  return names.some((name) => isPolicyChain(name) && !(hasNoRanges && limitsSources(name)));
});

/** Whether a policy would refuse the connection, if no other firewall rule stopped it first. */
export function isDeniedByPolicy(snapshot: Snapshot, request: TraceRequest): boolean {
  if (!hasPolicyChains(snapshot)) return false;
  const probe = { ...resolveRequest(snapshot, request), onlyPolicies: true };
  return exploreProbe(snapshot, probe, SMALL_BOUNDS).branches.some(({ doomed, result }) => {
    return doomed && isPolicyChain(result.halt?.stop.chain ?? "");
  });
}

function check(snapshot: Snapshot, planned: Planned, bounds: Bounds): Check | undefined {
  const { restricted: _, ...described } = planned;
  const { request } = planned;
  try {
    const probe = resolveRequest(snapshot, request);
    const { branches } = exploreProbe(snapshot, probe, bounds);
    const telling =
      branches.find(({ doomed }) => doomed) ?? branches.find(({ unknown }) => unknown);

    // Most traces are never read, and together they would outweigh the rest of the report.
    let trace: Trace | undefined;
    return {
      ...described,
      status: statusOf(planned, branches),
      outcome: overall(branches).outcome,
      reason: telling && toPath(telling).reason,
      get trace(): Trace {
        trace ??= toTrace(request, exploreProbe(snapshot, probe, bounds));
        return trace;
      },
    };
  } catch (error) {
    // Names in a paste can be ambiguous, and such a path cannot be asked for.
    if (error instanceof TraceRequestError) return undefined;
    throw error;
  }
}
