import type { Route } from "../../../model/facts/host.ts";
import { type Stated, stated } from "../../../model/facts/source.ts";
import { networkPlugin, pluginOf } from "../../../model/platform/plugin-of.ts";
import { flannelBackend } from "../../../model/platform/plugins/flannel.ts";
import { hostsAt } from "../../../model/query/addresses.ts";
import { devicesOf } from "../../../model/query/cluster.ts";
import { deviceRole } from "../../../model/query/devices.ts";
import { derived, type Host, type Snapshot } from "../../../model/snapshot/snapshot.ts";
import { familyOf, formatIp } from "../../../net/ip.ts";
import { covers, hostPrefix, type Prefix } from "../../../net/prefix.ts";
import { lookUpRoute } from "../../../trace/index.ts";
import { bestRoute, extraTables, tableIsWhole } from "../../../trace/routing/tables.ts";
import { addressIn, podAddressesOn, podBridge, rangesOfNode } from "./pod-network.ts";
import { runtimeNetworks } from "./runtime-network.ts";
import { shadowedRoutes } from "./shadowed-routes.ts";
import { staleBridges } from "./stale-bridges.ts";
import { lossSymptoms } from "./symptoms.ts";

interface PeerRange {
  readonly peer: Host;
  readonly range: Stated<Prefix>;
}

export interface MissingRoute extends PeerRange {
  readonly host: Host;
  /** The route that the packets take instead. */
  readonly taken?: Route;
  /** There is a route for the range, and it leads elsewhere. */
  readonly wrong: boolean;
}

const ROUTING_BACKENDS = /^(vxlan|host-gw|ipip|wireguard(-native)?)$/;

const TUNNEL = /^(flannel[.-]|vxlan\.calico$)/;

export const missingRoutes = derived((snapshot: Snapshot): readonly MissingRoute[] => {
  if (pluginOf(snapshot)?.routesToEachNode === false) return [];
  // Pods on a container runtime's own bridge have no range that other nodes should route to.
  if (runtimeNetworks(snapshot).length > 0) return [];

  const nodes = snapshot.hosts.filter(({ isNode, node }) => isNode && node?.ready?.value !== false);
  const targets = nodes.flatMap((peer) => targetsOf(snapshot, peer));
  const routesPerNode = nodes.some((host) =>
    targets.some((target) => routeToPeer(snapshot, host, target)),
  );

  return nodes.flatMap((host) => {
    if (!routesPerNode && !expectsRoutes(snapshot, host)) return [];
    const own = rangesOfNode(snapshot, host);
    const remote = targets.filter(
      ({ peer, range }) => peer !== host && !own.some(({ value }) => covers(value, range.value)),
    );
    return remote.flatMap((target) => gapOf(snapshot, host, target) ?? []);
  });
});

function targetsOf(snapshot: Snapshot, peer: Host): PeerRange[] {
  const isUnreliable =
    !peer.node?.podCidrs && staleBridges(snapshot).some(({ host }) => host === peer);
  if (isUnreliable) return [];

  const ranges = rangesOfNode(snapshot, peer);
  const pods = podAddressesOn(snapshot, peer)
    .slice(0, 1)
    .map((at) => stated(at, hostPrefix(at.value)));
  return (ranges.length > 0 ? ranges : pods).map((range) => ({ peer, range }));
}

export function routeToPeer(
  snapshot: Snapshot,
  host: Host,
  { peer, range }: PeerRange,
): Route | undefined {
  const route = host === peer ? undefined : bestRoute(host, "main", addressIn(range.value));
  const { via, device = "" } = route?.nextHops[0] ?? {};
  if (!route || route.to.length === 0 || via === undefined) return undefined;
  const leadsThere =
    deviceRole(host, device) === "overlay" ||
    hostsAt(snapshot, via).some((holder) => holder.host === peer);
  return leadsThere ? route : undefined;
}

function expectsRoutes(snapshot: Snapshot, host: Host): boolean {
  const backend = flannelBackend(snapshot, host);
  if (backend) return ROUTING_BACKENDS.test(backend.value);
  // flannel's cloud backends make no routes, so with its backend unknown something has to fail.
  const runsFlannel = networkPlugin(snapshot)?.value === "flannel" && podBridge(host);
  if (runsFlannel && lossSymptoms(snapshot).length > 0) return true;

  const hasIpip = host.facts("address").some(({ device }) => device === "tunl0");
  return hasIpip || [...devicesOf(host).keys()].some((device) => TUNNEL.test(device));
}

function gapOf(snapshot: Snapshot, host: Host, target: PeerRange): MissingRoute | undefined {
  const destination = addressIn(target.range.value);
  if (!tableIsWhole(host, "main", destination)) return undefined;
  if (extraTables(host).some((table) => bestRoute(host, table, destination)?.to.length))
    return undefined;
  if (shadowedRoutes(snapshot).some((shadow) => shadow.host === host)) return undefined;

  const { type, route: taken } = lookUpRoute(host, { destination });
  if (type === "local") return undefined;
  if (!taken || taken.to.length === 0) return { ...target, host, taken, wrong: false };
  return type !== "unicast" || leadsElsewhere(snapshot, target, taken)
    ? { ...target, host, taken, wrong: true }
    : undefined;
}

function leadsElsewhere(snapshot: Snapshot, { peer, range }: PeerRange, route: Route): boolean {
  const via = route.nextHops[0]?.via;
  if (via === undefined || route.nextHops.length > 1 || route.to.length !== range.value.length)
    return false;

  const holders = hostsAt(snapshot, via).map(({ host }) => host);
  if (holders.includes(peer)) return false;
  const announced = peer.node?.annotations?.get("flannel.alpha.coreos.com/public-ip")?.value;
  const isDirect = flannelBackend(snapshot, peer)?.value === "host-gw" && familyOf(via) === 4;
  return (
    holders.some(({ node }) => node) ||
    (isDirect && announced !== undefined && announced !== formatIp(via))
  );
}
