import { append } from "../../../base/collections.ts";
import { pluginOf } from "../../../model/platform/plugin-of.ts";
import { makerOf } from "../../../model/platform/plugins/ranked.ts";
import { devicesOf } from "../../../model/query/cluster.ts";
import { deviceRole, roleByName } from "../../../model/query/devices.ts";
import { podRanges } from "../../../model/query/ranges.ts";
import { derived, type Host, type Snapshot } from "../../../model/snapshot/snapshot.ts";
import { type Family, familyOf, type Ip } from "../../../net/ip.ts";
import { contains, type Prefix } from "../../../net/prefix.ts";
import { type HookPacket, lookUpRoute, reachability } from "../../../trace/index.ts";
import { attachmentOf } from "../../../trace/pods.ts";
import { reported } from "../evidence.ts";
import {
  devicesInRules,
  filtersAt,
  isClusterChain,
  prefixesInRules,
  type Refusal,
  refusalAt,
  refusalOf,
  someOf,
  sourcesInRules,
} from "./firewall-probe.ts";
import { mayBeNode } from "./hosts.ts";
import { breaksOf } from "./paths.ts";
import {
  addressIn,
  formatNetwork,
  podAddressesOn,
  podBridge,
  rangesOfNode,
} from "./pod-network.ts";
import { overlaysOn } from "./tunnels.ts";

/** 10.244.0.2, for a paste that shows neither a pod nor a range. */
const SOME_POD = 0x0af40002;
/** 203.0.113.10, from a range that is set aside for documentation. */
const SOME_SERVER = 0xcb00710a;
const SOME_PORT = 443;

/** Each rule or policy of a host's own firewall that stops forwarded pod traffic. */
export const forwardRefusals = derived((snapshot: Snapshot): readonly Refusal[] => {
  const traced = new Map<Host, Refusal[]>();
  for (const { stop, evidence } of breaksOf(reachability(snapshot).checks)) {
    const host = snapshot.host(stop.at);
    if (stop.cause !== "firewall" || stop.hook !== "forward" || !host) continue;
    const [at] = evidence;
    if (!stop.chain || isClusterChain(stop.chain) || !at) continue;
    const isKnown = traced.get(host)?.some((known) => {
      return known.at.source.path === at.source.path && known.at.line === at.line;
    });
    const refusal = isKnown ? undefined : refusalAt(host, stop.chain, at);
    if (refusal) append(traced, host, refusal);
  }

  return snapshot.hosts.flatMap((host) => {
    if (!mayBeNode(snapshot, host) || filtersAt(host, "forward").length === 0) return [];
    return traced.get(host) ?? probe(snapshot, host, 4) ?? probe(snapshot, host, 6) ?? [];
  });
});

function probe(snapshot: Snapshot, host: Host, family: Family): Refusal | undefined {
  const pods = podsOn(snapshot, host, family);
  const remote = remotePod(snapshot, host, family);
  const towards = (destinationOf: (pod: Ip) => Ip): HookPacket[] => {
    return pods.flatMap(({ ip, device }) => {
      const destination = destinationOf(ip);
      const outInterface = deviceTowards(host, destination, device);
      return [
        {
          protocol: "tcp",
          source: ip,
          destination,
          port: SOME_PORT,
          inInterface: device,
          outInterface,
        },
      ];
    });
  };
  const toPod = towards((ip) => remote ?? addressIn({ ip, length: family === 4 ? 24 : 64 }, 200));

  // Keeping pods from the internet can be meant, so that counts only when someone complains of it.
  const wantsOut = family === 4 && reported(snapshot, "no-outbound").length > 0;
  const refusal =
    refusalOf(snapshot, host, "forward", toPod) ??
    (wantsOut
      ? refusalOf(
          snapshot,
          host,
          "forward",
          towards(() => SOME_SERVER),
        )
      : undefined);

  // These plugins can pass packets on in eBPF or Open vSwitch, past the host's FORWARD chain.
  const mayBypass = pluginOf(snapshot)?.mayBypassNetfilter ?? false;
  return refusal && mayBypass ? { ...refusal, certainty: "possible" } : refusal;
}

/** A pod on the host: a real one where the input shows any, or else each that would fit its rules. */
export function podsOn(
  snapshot: Snapshot,
  host: Host,
  family: Family,
): { ip: Ip; device: string }[] {
  const routed = host.facts("route").filter(({ type, to, nextHops }) => {
    return (
      type === "unicast" &&
      to.length === (family === 4 ? 32 : 128) &&
      roleByName(nextHops[0]?.device ?? "") === "pod"
    );
  });
  const known = [
    ...podAddressesOn(snapshot, host).map(({ value }) => value),
    ...routed.map(({ to }) => to.ip),
  ];
  const real = known.filter((ip) => familyOf(ip) === family).slice(0, 2);
  const addresses = real.length > 0 ? real : guessAddresses(snapshot, host, family);

  return addresses.flatMap((ip) => {
    const device = attachmentOf(host, ip)?.device ?? podBridge(host)?.value;
    return (device ? [device] : guessDevices(host)).map((name) => ({ ip, device: name }));
  });
}

function guessAddresses(snapshot: Snapshot, host: Host, family: Family): Ip[] {
  const range = rangeFor(snapshot, host, family);
  const named = sourcesInRules(host, family);
  if (range) return someOf([addressIn(range), ...named.filter((ip) => contains(range, ip))]);
  return family === 4 ? someOf([SOME_POD, ...named]) : [];
}

function guessDevices(host: Host): string[] {
  const names = [...devicesInRules(host), ...devicesOf(host).keys()];
  return someOf([
    "cni0",
    ...names.filter((name) => makerOf("pod", name) || roleByName(name) === "pod-bridge"),
  ]);
}

function rangeFor(snapshot: Snapshot, host: Host, family: Family): Prefix | undefined {
  const ranges = [...rangesOfNode(snapshot, host), ...podRanges(snapshot)];
  return ranges.find(({ value }) => familyOf(value.ip) === family)?.value;
}

function remotePod(snapshot: Snapshot, host: Host, family: Family): Ip | undefined {
  for (const peer of snapshot.hosts) {
    const range =
      peer === host
        ? undefined
        : rangesOfNode(snapshot, peer).find(({ value }) => familyOf(value.ip) === family);
    if (range) return addressIn(range.value);
  }
  return undefined;
}

function deviceTowards(host: Host, destination: Ip, podDevice: string): string {
  const routed = lookUpRoute(host, { destination }).route?.nextHops[0]?.device;
  if (routed && routed !== podDevice) return routed;

  const names = [...devicesOf(host).keys(), ...devicesInRules(host)];
  const card = names.find((name) => deviceRole(host, name) === "uplink") ?? "eth0";
  if (destination === SOME_SERVER) return card;
  return (
    overlaysOn(host)[0]?.device ?? names.find((name) => roleByName(name) === "overlay") ?? card
  );
}

/** The whole cluster's pod range for a command, or a word to put it in place of. */
export function podRangeText(
  snapshot: Snapshot,
  host: Host | undefined,
  family: Family | "both" = 4,
): string {
  const wanted = family === 6 ? 6 : 4;
  const stated = podRanges(snapshot).find(({ value }) => familyOf(value.ip) === wanted);
  if (stated) return formatNetwork(stated.value);

  // A rule for a range around the node's own was written for the pod network.
  const own = host && rangeFor(snapshot, host, wanted);
  const around =
    own &&
    host &&
    prefixesInRules(host).find(
      (each) => each.length > 0 && each.length < own.length && contains(each, own.ip),
    );
  return around ? formatNetwork(around) : "POD_CIDR";
}
