import { type Ip, parseIp } from "../../../net/ip.ts";
import { parseIpPort } from "../../../net/port.ts";
import type { Check, Stop } from "../../../trace/types.ts";

/** Where the branches of a path that fail were stopped. */
export function stopsOf(check: Check): Stop[] {
  return check.trace.paths.flatMap(({ outcome, stop }) => {
    return stop && outcome !== "delivered" && outcome !== "unknown" ? [stop] : [];
  });
}

/** Whether a path starts, ends or is stopped on one of these nodes. */
export function touches(check: Check, nodes: ReadonlySet<string>): boolean {
  const isAmong = (place: string | undefined): boolean => place !== undefined && nodes.has(place);
  // The stops come last, since finding them traces the path again.
  return (
    [check.fromNode, check.toNode].some(isAmong) || stopsOf(check).some(({ at }) => isAmong(at))
  );
}

/** Whether a path leads to one of these addresses, before or after translation. */
export function leadsTo(check: Check, addresses: ReadonlySet<Ip | undefined>): boolean {
  const { to } = check.trace.request;
  const stopped = stopsOf(check).map(({ packet }) => parseIp(packet.destination));
  const destinations = [parseIpPort(to)?.ip ?? parseIp(to), ...stopped];
  return destinations.some((ip) => ip !== undefined && addresses.has(ip));
}

export function needsPodNetwork(check: Check): boolean {
  return check.class !== "node-to-node" && check.class !== "node-to-apiserver";
}
