import { type VirtualServer, virtualServerKey } from "../../model/facts/host.ts";
import { atLeast, clusterVersion } from "../../model/query/cluster.ts";
import { deviceRole } from "../../model/query/devices.ts";
import { bindsOwnAddresses } from "../../model/query/proxy.ts";
import type { Host } from "../../model/snapshot/snapshot.ts";
import { familyOf, type Ip, isLinkLocal, isLoopback } from "../../net/ip.ts";
import type { IpPort } from "../../net/port.ts";
import { contains } from "../../net/prefix.ts";
import {
  drops,
  type KernelEdits,
  type PortPlan,
  plansOf,
  rangesOf,
  type Sync,
  settingOf,
} from "./plan.ts";

const AFFINITY_SECONDS = 10_800;
/** From this release, an address on kube-ipvs0 is not taken for one of the node's. */
const SKIPS_BOUND_ADDRESSES = "1.23";

type IpTest = (ip: Ip) => boolean;

/** The virtual servers that a sync changes, given what is on kube-ipvs0 before and after it. */
export function syncServers(
  sync: Sync,
  { wasBound, isBound }: { wasBound: IpTest; isBound: IpTest },
): KernelEdits {
  if (sync.host.facts("virtual-server").length === 0 && !sync.starts) {
    return { removed: [], put: [] };
  }

  const before = nodePortAddresses(sync, wasBound);
  const after = nodePortAddresses(sync, isBound);
  const gained = otherNodePorts(
    sync,
    after.filter((ip) => !before.includes(ip)),
  );
  const lost = otherNodePorts(
    sync,
    before.filter((ip) => !after.includes(ip)),
  );
  const lostKeys = new Set(lost.map(({ match }) => virtualServerKey(match)));

  const isReplaced = replacedBy(sync);
  const removed = sync.host.facts("virtual-server").filter((server) => {
    return isReplaced(server) || lostKeys.has(virtualServerKey(server.match));
  });
  const planned = sync.plans.flatMap((plan) => [
    ...addressServers(sync, plan),
    ...nodePortServers(sync, plan, after),
  ]);
  return { removed, put: [...planned, ...gained] };
}

function addressesOf(host: Host): Ip[] {
  const own = host.facts("address").filter(({ ip, device }) => {
    return !isLoopback(ip) && !isLinkLocal(ip) && deviceRole(host, device) !== "service";
  });
  return own.map(({ ip }) => ip);
}

function nodePortAddresses(sync: Sync, isBound: IpTest): Ip[] {
  const { snapshot, host } = sync;
  const ranges = rangesOf(sync, "nodeport-addresses");
  const version = clusterVersion(snapshot)?.value ?? "";
  const skipsBound =
    bindsOwnAddresses(snapshot) &&
    atLeast(version, SKIPS_BOUND_ADDRESSES) &&
    ranges.every(({ length }) => length === 0);

  return addressesOf(host).filter((ip) => {
    const isChosen = ranges.length === 0 || ranges.some((range) => contains(range, ip));
    return isChosen && !(skipsBound && isBound(ip));
  });
}

function replacedBy(sync: Sync): (server: VirtualServer) => boolean {
  const nodeIps = addressesOf(sync.host);
  const excluded = rangesOf(sync, "ipvs-exclude-cidrs");
  return ({ match, configuredOnly }) => {
    if ("mark" in match || configuredOnly) return false;
    const frontend = { ...match, family: familyOf(match.ip) };
    const asNodePort = nodeIps.includes(match.ip) ? { ...frontend, ip: undefined } : undefined;
    const isSpared = sync.dropsOthers && excluded.some((range) => contains(range, match.ip));
    return !isSpared && drops(sync, frontend, asNodePort);
  };
}

/** The node ports that the Services outside the sync have on these addresses. */
function otherNodePorts(sync: Sync, nodeIps: readonly Ip[]): VirtualServer[] {
  if (nodeIps.length === 0) return [];
  const { snapshot, host, at } = sync;
  const planned = new Set(sync.plans.map(({ service }) => service));
  return snapshot
    .facts("service")
    .filter(({ isManifest }) => !isManifest)
    .flatMap((service) => plansOf(snapshot, host, service, at))
    .filter(({ service }) => !planned.has(service))
    .flatMap((plan) => nodePortServers(sync, plan, nodeIps));
}

function addressServers(sync: Sync, plan: PortPlan): VirtualServer[] {
  const { clusterIp, externalIps, balancerIps, port } = plan;
  const published = [...externalIps, ...balancerIps].map((ip) => {
    return serverOf(sync, plan, { ip, port }, plan.isExternalLocal);
  });
  return [serverOf(sync, plan, { ip: clusterIp, port }, plan.isInternalLocal), ...published];
}

function nodePortServers(sync: Sync, plan: PortPlan, nodeIps: readonly Ip[]): VirtualServer[] {
  const { nodePort, family, isExternalLocal } = plan;
  if (!nodePort) return [];
  return nodeIps
    .filter((ip) => familyOf(ip) === family)
    .map((ip) => serverOf(sync, plan, { ip, port: nodePort }, isExternalLocal));
}

function serverOf(sync: Sync, plan: PortPlan, frontend: IpPort, isLocal: boolean): VirtualServer {
  const { at, protocol, whole } = plan;
  // Under a Local policy, a node with no endpoint of its own is given all of them.
  const backends = isLocal && plan.localBackends.length > 0 ? plan.localBackends : plan.backends;
  return {
    kind: "virtual-server",
    ...at,
    match: { protocol, ...frontend },
    scheduler: settingOf(sync, "ipvs-scheduler")[0] ?? "rr",
    persistence: plan.isSticky ? AFFINITY_SECONDS : undefined,
    realServers: backends.map(({ ip, port }) => ({ ...at, ip, port, forward: "masq", weight: 1 })),
    whole,
  };
}
