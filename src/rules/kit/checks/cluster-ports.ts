import { isDefined, unique, uniqueBy } from "../../../base/collections.ts";
import type { Message } from "../../../model/facts/message.ts";
import type { MessageId } from "../../../model/facts/message-ids.ts";
import type { Located } from "../../../model/facts/source.ts";
import { INSTALLERS } from "../../../model/platform/installers/index.ts";
import { PLUGINS, TUNNELS } from "../../../model/platform/plugins/ranked.ts";
import { APISERVER_PORTS, OVERLAY_CLOSED } from "../../../model/platform/ports.ts";
import { hostsAt, nodeAddresses, ownAddresses } from "../../../model/query/addresses.ts";
import { deviceRole, roleByName } from "../../../model/query/devices.ts";
import { apiserverEndpoints } from "../../../model/query/endpoints.ts";
import { derived, type Host, type Snapshot } from "../../../model/snapshot/snapshot.ts";
import { familyOf, type Ip, isLoopback } from "../../../net/ip.ts";
import { contains } from "../../../net/prefix.ts";
import { type HookPacket, lookUpRoute } from "../../../trace/index.ts";
import { reported } from "../evidence.ts";
import type { Port } from "../fixes/firewall/index.ts";
import { downSessions } from "./bgp-sessions.ts";
import { devicesInRules, filtersAt, someOf, sourcesInRules } from "./firewall-probe.ts";
import { podsOn } from "./forward-refusals.ts";
import { currentMessages } from "./messages.ts";
import { addressIn, podAddressesOn, rangesOfNode } from "./pod-network.ts";
import { expectedOverlays } from "./tunnels.ts";

/** A port that a host has to keep open, and to whom. */
export interface NeededPort extends Port {
  readonly from: "nodes" | "control-plane" | "pods";
  /** The line that shows the port in use. */
  readonly at?: Located;
  /** It also works when only the other side can connect, so a block alone proves nothing. */
  readonly eitherWay?: boolean;
}

const APISERVER = [
  "the apiserver",
  "nodes cannot join or report, and pods cannot use the API",
] as const;
const ETCD = ["etcd", "etcd's members cannot keep a quorum"] as const;
const overlay = (name: string) => [`the ${name} overlay`, OVERLAY_CLOSED] as const;
const LISTENERS = [...INSTALLERS, ...PLUGINS].flatMap(({ ports }) => ports);
const IPIP = 4;

/** What each port is for, and what follows when it is closed. */
const PURPOSES = new Map<string, readonly [string, string]>([
  ...APISERVER_PORTS.map((port) => [`tcp ${port}`, APISERVER] as const),
  ["tcp 2379", ETCD],
  ["tcp 2380", ETCD],
  ["tcp 10250", ["the kubelet", "kubectl logs, kubectl exec and metrics fail"]],
  ["tcp 179", ["BGP", "the nodes do not learn the routes to each other's pods"]],
  ...LISTENERS.map(({ port, purpose, ifClosed }) => [`tcp ${port}`, [purpose, ifClosed]] as const),
  ...TUNNELS.map(({ name, port }) => [port ? `udp ${port}` : `${IPIP}`, overlay(name)] as const),
]);
/** 192.0.2.0/24 is set aside for documentation. It stands in where no address was captured. */
const SOME_NODE = 0xc0000201;

export function portKey({ protocol, port }: Port): string {
  return port ? `${protocol} ${port}` : String(protocol);
}

export function isClusterPort(port: Port): boolean {
  return PURPOSES.has(portKey(port));
}

export function purposeOf(port: Port): readonly [string, string] {
  return PURPOSES.get(portKey(port)) ?? (port.protocol === "tcp" ? APISERVER : overlay("pod"));
}

/** "kubelet", "bgp" or "vxlan-overlay". Fingerprints and signatures are made from it. */
export function portRole(port: Port): string {
  return roleOf(purposeOf(port));
}

export const PORT_ROLES = unique([...PURPOSES.values(), overlay("pod")].map(roleOf));

function roleOf([purpose]: readonly [string, string]): string {
  return purpose.toLowerCase().replace(/^the /, "").replace(/\W+/g, "-");
}

export function addressesOf(snapshot: Snapshot, host: Host): Ip[] {
  return [
    ...nodeAddresses(snapshot, host).map(({ value }) => value),
    ...ownAddresses(host).map(({ ip }) => ip),
  ];
}

/** The errors of clients that dialled one of the cluster's ports on another machine. */
export const failedDials = derived((snapshot: Snapshot): readonly Message[] => {
  const ids: MessageId[] = ["no-route-to-host", "connection-timed-out"];
  // With -v, curl gives the reason before its general complaint. A refusal does not point to a firewall.
  const refusals = snapshot.messages("connection-refused");
  const unexplained = currentMessages(snapshot, "connection-failed").filter((error) => {
    return !refusals.some(({ source, port }) => source === error.source && port === error.port);
  });
  const errors = [...ids.flatMap((id) => currentMessages(snapshot, id)), ...unexplained];
  return errors.filter(
    ({ ip, port }) =>
      isClusterPort({ protocol: "tcp", port }) && (ip === undefined || !isLoopback(ip)),
  );
});

/** The host that has the dialled address, or else the only host whose addresses are unknown. */
export function dialledHost(snapshot: Snapshot, error: Message): Host | undefined {
  const known =
    error.ip === undefined ? snapshot.host(error.name ?? "") : hostsAt(snapshot, error.ip)[0]?.host;
  if (known) return known;

  const candidates = snapshot.hosts.filter((host) => {
    const hasFirewall = filtersAt(host, "input").length + host.facts("firewall-manager").length > 0;
    const isClient = host.named && host === snapshot.hostOf(error);
    return hasFirewall && !isClient && addressesOf(snapshot, host).length === 0;
  });
  return candidates.length === 1 ? candidates[0] : undefined;
}

export function needsOf(snapshot: Snapshot, host: Host): NeededPort[] {
  const dialled = failedDials(snapshot).filter((error) => dialledHost(snapshot, error) === host);
  const routesToPeers = host
    .facts("route")
    .some(
      ({ nextHops: [hop] }) => hop?.via !== undefined && roleByName(hop.device ?? "") === "overlay",
    );
  const hasPeers =
    peersOf(snapshot, host).length > 0 ||
    routesToPeers ||
    currentMessages(snapshot, "calico-bgp-not-established").length > 0 ||
    reported(snapshot, "cross-node-fails", "node-cannot-reach-node").length > 0;

  const needs: NeededPort[] = [
    ...dialled.map((at): NeededPort => ({ protocol: "tcp", port: at.port, from: "nodes", at })),
    ...apiserverNeeds(snapshot, host),
    ...controlPlaneNeeds(snapshot, host),
    ...pluginNeeds(snapshot, host),
  ].filter(({ from, at }) => from === "pods" || hasPeers || dialled.some((error) => error === at));
  return uniqueBy(needs, (need) => `${portKey(need)} ${need.from}`);
}

function peersOf(snapshot: Snapshot, host: Host): Host[] {
  return snapshot.hosts.filter(
    (peer) =>
      peer !== host &&
      peer.isNode &&
      (host.named || !peer.node || snapshot.facts("node").length > 1),
  );
}

function listener(host: Host, port: number): Located | undefined {
  return host.facts("socket").find(({ state, protocol, local }) => {
    return state === "listen" && protocol === "tcp" && local.port === port && !isLoopback(local.ip);
  });
}

function apiserverNeeds(snapshot: Snapshot, host: Host): NeededPort[] {
  const own = addressesOf(snapshot, host);
  const endpoints = apiserverEndpoints(snapshot);
  const endpoint = endpoints.find(({ ip }) => own.includes(ip));
  const port = endpoint?.ports[0]?.port ?? APISERVER_PORTS.find((each) => listener(host, each));
  if (port === undefined) return [];

  const need = { protocol: "tcp", port, at: endpoint ?? listener(host, port) } as const;
  const hasPods = podAddressesOn(snapshot, host).length + rangesOfNode(snapshot, host).length > 0;
  const fromPods: NeededPort[] = endpoint && hasPods ? [{ ...need, from: "pods" }] : [];
  return [{ ...need, from: "nodes" }, ...fromPods];
}

function controlPlaneNeeds(snapshot: Snapshot, host: Host): NeededPort[] {
  if (!peersOf(snapshot, host).some(({ node }) => node?.controlPlane)) return [];
  const etcd = listener(host, 2380);
  // k3s and RKE2 reach the kubelet through a tunnel that the node opens.
  const isTunnelled = /\+(k3s|rke2)/.test(host.node?.version?.value ?? "");
  const needs: (NeededPort | undefined)[] = [
    isTunnelled
      ? undefined
      : { protocol: "tcp", port: 10250, from: "control-plane", at: listener(host, 10250) },
    etcd && { protocol: "tcp", port: 2380, from: "control-plane", at: etcd },
  ];
  return needs.filter(isDefined);
}

function pluginNeeds(snapshot: Snapshot, host: Host): NeededPort[] {
  const tunnels = expectedOverlays(snapshot, host).filter(({ ipv6 }) => !ipv6);
  const bgp = currentMessages(snapshot, "calico-bgp-not-established")[0];
  const isDown = downSessions(snapshot).some((each) => [each.host, each.peerHost].includes(host));
  const served = LISTENERS.flatMap(({ port, neededIfListening }): NeededPort[] => {
    const at = neededIfListening && listener(host, port);
    return at ? [{ protocol: "tcp", port, from: "nodes", at }] : [];
  });
  const bird = bgp ?? listener(host, 179);
  const eitherWay = !bgp && !isDown;
  return [
    ...tunnels.map(({ port, at, name }): NeededPort => {
      return {
        protocol: port ? "udp" : IPIP,
        port,
        from: "nodes",
        at,
        eitherWay: name === "WireGuard",
      };
    }),
    ...served,
    ...(bird ? [{ protocol: "tcp", port: 179, from: "nodes", at: bird, eitherWay } as const] : []),
  ];
}

/** The packet that has to get in, or one for each guess where its sender or device is unknown. */
export function packetsFor(
  snapshot: Snapshot,
  host: Host,
  { protocol, port, from, at }: NeededPort,
): HookPacket[] {
  const dialled = failedDials(snapshot).find((error) => error === at)?.ip;
  const destination = dialled ?? addressesOf(snapshot, host)[0] ?? SOME_NODE;
  const packet = { protocol, port, destination };
  if (from === "pods") {
    return podsOn(snapshot, host, familyOf(destination)).map(({ ip, device }) => ({
      ...packet,
      source: ip,
      inInterface: device,
    }));
  }
  return sendersTo(snapshot, host, from, destination).flatMap((source) => {
    return arrivalDevices(host, source).map((inInterface) => ({ ...packet, source, inInterface }));
  });
}

function sendersTo(
  snapshot: Snapshot,
  host: Host,
  from: NeededPort["from"],
  destination: Ip,
): Ip[] {
  const family = familyOf(destination);
  const peer = peersOf(snapshot, host).find((each) => {
    return (from === "nodes" || each.node?.controlPlane) && addressesOf(snapshot, each).length > 0;
  });
  const known = peer
    ? addressesOf(snapshot, peer).filter((ip) => familyOf(ip) === family && ip !== destination)
    : [];
  if (known.length > 0) return someOf(known);

  const subnet = { ip: destination, length: family === 4 ? 24 : 64 };
  const neighbour = addressIn(subnet, addressIn(subnet) === destination ? 3 : 2);
  const own = rangesOfNode(snapshot, host);
  const named = sourcesInRules(host, family).filter(
    (ip) => !own.some(({ value }) => contains(value, ip)),
  );
  return someOf([neighbour, ...named]);
}

function arrivalDevices(host: Host, source: Ip): string[] {
  const routed = lookUpRoute(host, { destination: source }).route?.nextHops[0]?.device;
  if (routed) return [routed];
  const cards = devicesInRules(host).filter((name) =>
    ["uplink", "vpn"].includes(deviceRole(host, name)),
  );
  return someOf([ownAddresses(host)[0]?.device ?? "eth0", ...cards]);
}
