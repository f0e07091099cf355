import { uniqueBy } from "../../../base/collections.ts";
import type { FirewallManager } from "../../../model/facts/host.ts";
import type { Message } from "../../../model/facts/message.ts";
import type { Located } from "../../../model/facts/source.ts";
import { hostsAt } from "../../../model/query/addresses.ts";
import { derived, type Host, type Snapshot } from "../../../model/snapshot/snapshot.ts";
import { familyOf, parseIp } from "../../../net/ip.ts";
import { contains } from "../../../net/prefix.ts";
import { parseProtocolNumber } from "../../../net/protocol.ts";
import { type HookPacket, reachability, traceHook } from "../../../trace/index.ts";
import type { Stop } from "../../../trace/types.ts";
import { reported } from "../evidence.ts";
import type { Firewall, Port } from "../fixes/firewall/index.ts";
import {
  dialledHost,
  failedDials,
  isClusterPort,
  type NeededPort,
  needsOf,
  packetsFor,
  portKey,
} from "./cluster-ports.ts";
import { filtersAt, isClusterChain, type Refusal, refusalAt, refusalOf } from "./firewall-probe.ts";
import { isSubjectOfPaste, mayBeNode } from "./hosts.ts";
import { currentMessages } from "./messages.ts";
import { breaksOf } from "./paths.ts";
import { carriesPods, isPodAddress } from "./pod-network.ts";
import { lossSymptoms } from "./symptoms.ts";

export interface PortBlock extends Firewall {
  readonly need: NeededPort;
  /** What keeps the host from making the connection itself, where either side may. */
  readonly outgoing?: Refusal;
  /** Enough for a finding, and not just for a lead. */
  readonly established: boolean;
}

export const blockedPorts = derived((snapshot: Snapshot): readonly PortBlock[] => {
  const filtering = snapshot.hosts.filter(
    (host) => mayBeNode(snapshot, host) && filtersAt(host, "input").length > 0,
  );
  const blocks = [
    ...tracedBlocks(snapshot),
    ...filtering.flatMap((host) => probedBlocks(snapshot, host)),
    ...loggedBlocks(snapshot),
    ...snapshot.hosts.flatMap((host) => unlistedPorts(snapshot, host)),
    ...inferredBlocks(snapshot),
  ];
  return uniqueBy(
    blocks,
    ({ host, need, established }) =>
      `${host?.name} ${portKey(need)} ${need.from === "pods"} ${established}`,
  );
});

export function portOf(protocol: string, port: number | undefined): Port {
  const name = protocol.toLowerCase();
  return name === "tcp" || name === "udp"
    ? { protocol: name, port }
    : { protocol: parseProtocolNumber(name) ?? 0 };
}

export function stopsAtPort({ cause, hook, chain = "", inTunnel, packet }: Stop): boolean {
  const isOurs = inTunnel || isClusterPort(portOf(packet.protocol, packet.port));
  return cause === "firewall" && hook === "input" && isOurs && !isClusterChain(chain);
}

function tracedBlocks(snapshot: Snapshot): PortBlock[] {
  return breaksOf(reachability(snapshot).checks).flatMap(
    ({ stop, evidence: [at] }): PortBlock[] => {
      const host = snapshot.host(stop.at);
      const refusal =
        host && at && stopsAtPort(stop) ? refusalAt(host, stop.chain ?? "", at) : undefined;
      const from = isPodAddress(snapshot, parseIp(stop.packet.source)) ? "pods" : "nodes";
      const need = { ...portOf(stop.packet.protocol, stop.packet.port), from } as const;
      return refusal ? [{ host, refusal, need, established: true }] : [];
    },
  );
}

function probedBlocks(snapshot: Snapshot, host: Host): PortBlock[] {
  const hasSymptom = lossSymptoms(snapshot).length > 0;
  return needsOf(snapshot, host).flatMap((need) => {
    const packets = packetsFor(snapshot, host, need);
    const refusal = refusalOf(snapshot, host, "input", packets);
    if (!refusal) return [];

    const isMutual = need.eitherWay || need.port === 179;
    const outgoing = isMutual
      ? refusalOf(snapshot, host, "output", packets.map(outwards))
      : undefined;
    if (need.eitherWay && !hasSymptom && outgoing?.certainty !== "certain") return [];

    const isAttested = hasSymptom || need.port === 179;
    const established =
      refusal.certainty === "certain" || (refusal.certainty === "probable" && isAttested);
    return [{ host, refusal, outgoing, need, established }];
  });
}

function outwards({ protocol, port, source, destination, inInterface }: HookPacket): HookPacket {
  return { protocol, port, source: destination, destination: source, outInterface: inInterface };
}

function loggedBlocks(snapshot: Snapshot): PortBlock[] {
  return currentMessages(snapshot, "firewall-blocked").flatMap((logged): PortBlock[] => {
    const host = snapshot.hostOf(logged);
    const port = portOf(logged.name ?? "", logged.port);
    if (logged.otherDevice || !logged.device || !isClusterPort(port)) return [];

    const from = senderOf(snapshot, host, logged);
    const { ip: destination, otherIp: source, device: inInterface } = logged;
    if (!from || destination === undefined || source === undefined) return [];
    const now =
      host && traceHook(snapshot, host, "input", { ...port, source, destination, inInterface });
    return now?.verdict === "accept" && now.deciding
      ? []
      : [{ host, logged, need: { ...port, from }, established: true }];
  });
}

/** Blocked packets from outside the cluster are usually port scans, and no fault. */
function senderOf(
  snapshot: Snapshot,
  host: Host | undefined,
  { ip, otherIp, device }: Message,
): NeededPort["from"] | undefined {
  if (ip === undefined || otherIp === undefined) return undefined;
  if (hostsAt(snapshot, otherIp).some((holder) => holder.host.isNode)) return "nodes";
  if (carriesPods(host, device) || isPodAddress(snapshot, otherIp)) return "pods";

  const isNeighbour = contains({ ip, length: familyOf(ip) === 4 ? 24 : 64 }, otherIp);
  const mayBePeer = !snapshot.listing("nodes") || failedDials(snapshot).length > 0;
  const isComplaint =
    lossSymptoms(snapshot).length > 0 || (host && isSubjectOfPaste(snapshot, host));
  return isNeighbour && mayBePeer && isComplaint ? "nodes" : undefined;
}

/** Another zone or a rule written by hand may let more in than is listed, so a symptom must agree. */
function unlistedPorts(snapshot: Snapshot, host: Host): PortBlock[] {
  const manager = host.facts("firewall-manager").find(({ active, open }) => active && open);
  const hasRules = filtersAt(host, "input").length > 0;
  if (!manager || hasRules || !mayBeNode(snapshot, host)) return [];

  const isAcrossNodes = snapshot.claims("cross-node-fails").length > 0;
  return needsOf(snapshot, host).flatMap((need) => {
    const isAttested = need.protocol === "tcp" ? isError(snapshot, need.at) : isAcrossNodes;
    return isAttested && !opens(manager, need)
      ? [{ host, logged: manager, need, established: true }]
      : [];
  });
}

function isError(snapshot: Snapshot, at: Located | undefined): boolean {
  return snapshot.facts("message").some((message) => message === at);
}

function opens({ open = [] }: FirewallManager, { protocol, port = 0 }: Port): boolean {
  return open.some(
    (range) => (range.protocol ?? protocol) === protocol && range.from <= port && port <= range.to,
  );
}

/** firewalld rejects with an ICMP error that clients print as "no route to host". */
function inferredBlocks(snapshot: Snapshot): PortBlock[] {
  if (reported(snapshot, "ping-works", "firewall-off-helps").length === 0) return [];
  return failedDials(snapshot).flatMap((at): PortBlock[] => {
    const host = dialledHost(snapshot, at);
    const manager = host
      ?.facts("firewall-manager")
      .find(({ tool, active }) => active && tool === "firewalld");
    if (manager?.open) return [];
    if (!host || !manager || at.id !== "no-route-to-host" || filtersAt(host, "input").length > 0)
      return [];
    return [
      {
        host,
        logged: manager,
        need: { protocol: "tcp", port: at.port, from: "nodes", at },
        established: true,
      },
    ];
  });
}
