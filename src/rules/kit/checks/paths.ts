import type { Citation } from "../../../model/facts/source.ts";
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

/** Where one branch of a broken path ends. */
export interface Break {
  readonly check: Check;
  readonly stop: Stop;
  readonly reason: string;
  /** The lines of the deciding step, or of the last step before it that has any. */
  readonly evidence: readonly Citation[];
}

export function breaksOf(checks: readonly Check[]): Break[] {
  const broken = checks.filter(({ status }) => status === "broken");
  return broken.flatMap((check) => {
    const failing = check.trace.paths.filter(({ outcome }) => outcome !== "delivered");
    const certain = failing.filter(({ outcome }) => outcome !== "unknown");

    // A path can be sure to fail while the manner depends on something that was not captured.
    return (certain.length > 0 ? certain : failing).flatMap((path) => {
      const { stop, reason } = path.otherwise ?? path;
      const steps = [...path.hops, ...path.reply].flatMap((hop) => hop.steps);
      const cited = steps.filter(({ evidence }) => evidence.length > 0);
      // Only a list of sockets can show that nothing listens.
      const lastCited = stop?.cause === "no-listener" ? undefined : cited.at(-1);
      const deciding = cited.findLast((step) => step.deciding) ?? lastCited;
      return stop ? [{ check, stop, reason, evidence: deciding?.evidence ?? [] }] : [];
    });
  });
}

export function endsBy(check: Check, test: (stop: Stop) => boolean): boolean {
  return breaksOf([check]).some(({ stop }) => test(stop));
}

const ROUTING_CAUSES = [
  "no-route",
  "reverse-path",
  "martian",
  "no-neighbour",
  "left-cluster",
  "loop",
  "reply-mismatch",
];

/** Whether a path goes astray by routing, and begins, ends or passes on one of these nodes. */
export function straysOn(check: Check, nodes: readonly string[]): boolean {
  const hops = check.trace.paths.flatMap((path) => [...path.hops, ...path.reply]);
  const places = [check.fromNode, check.toNode, ...hops.map(({ name }) => name)];
  const passes = places.some((place) => place !== undefined && nodes.includes(place));
  return passes && endsBy(check, ({ cause }) => ROUTING_CAUSES.includes(cause));
}
