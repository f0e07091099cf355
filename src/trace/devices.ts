import { groupBy } from "../base/collections.ts";
import type { Address, Link } from "../model/facts/host.ts";
import { makerOf, tunnelNamed } from "../model/platform/plugins/ranked.ts";
import { deviceRole, isLinuxPodBridge, roleByName } from "../model/query/devices.ts";
import { derived, derivedBy, type Host } from "../model/snapshot/snapshot.ts";

/** What a device does with a packet. A "card" is anything that leads to an ordinary network. */
export type DeviceKind = "card" | "bridge" | "veth" | "vxlan" | "ipip" | "vpn" | "dummy" | "opaque";

const KIND_BY_TYPE = new Map<string, DeviceKind>([
  ["bridge", "bridge"],
  ["veth", "veth"],
  ["vxlan", "vxlan"],
  ["ipip", "ipip"],
  ["wireguard", "vpn"],
  ["tun", "vpn"],
  ["dummy", "dummy"],
  ["openvswitch", "opaque"],
  ["geneve", "opaque"],
  ["gre", "opaque"],
  ["sit", "opaque"],
  ["ip6tnl", "opaque"],
  ["xfrm", "opaque"],
  ["vti", "opaque"],
  ["vrf", "opaque"],
  ["netkit", "opaque"],
]);

const KIND_BY_TUNNEL = {
  VXLAN: "vxlan",
  IPIP: "ipip",
  WireGuard: "vpn",
  Geneve: "opaque",
} as const;

/** Names that are no one plugin's. */
const KIND_BY_NAME: readonly (readonly [RegExp, DeviceKind])[] = [
  [/^tunl\d/, "ipip"],
  [/^vxlan/, "vxlan"],
  [/^(wg|wireguard|tailscale|tun\d|kilo)/, "vpn"],
  [/^(docker\d|br-|bridge$)/, "bridge"],
  [/^(kube-ipvs|kube-dummy|nodelocaldns|dummy)/, "dummy"],
];

/** Without `ip -d`, only a device's name tells its kind. */
function kindByName(name: string): DeviceKind | undefined {
  const tunnel = tunnelNamed(name);
  if (tunnel) return KIND_BY_TUNNEL[tunnel.name];
  if (makerOf("userspace", name)) return "vpn";
  if (isLinuxPodBridge(name)) return "bridge";
  if (roleByName(name) === "pod") return "veth";
  return KIND_BY_NAME.find(([pattern]) => pattern.test(name))?.[1];
}

export const deviceKind = derivedBy((host: Host, name: string): DeviceKind => {
  const link = host.link(name);
  const isOpenVswitchTunnel = name.startsWith("genev_sys");
  if (makerOf("opaque", name) || isOpenVswitchTunnel || link?.tunnel?.external) return "opaque";
  if (link?.type) return KIND_BY_TYPE.get(link.type) ?? "card";
  if (portsOf(host, name).some((port) => port.parent?.startsWith("if"))) return "bridge";

  return kindByName(name) ?? (link?.pointToPoint ? "vpn" : "card");
});

export const addressesByDevice = derived((host: Host): ReadonlyMap<string, Address[]> => {
  return groupBy(host.facts("address"), (address) => address.device);
});

export function addressesOn(host: Host, device: string): readonly Address[] {
  return addressesByDevice(host).get(device) ?? [];
}

const portsByBridge = derived((host: Host) => groupBy(host.facts("link"), (link) => link.master));

export function portsOf(host: Host, bridge: string): readonly Link[] {
  return portsByBridge(host).get(bridge) ?? [];
}

/** Whether the device leads to other machines, and not just to this host's own containers. */
export function facesNetwork(host: Host, device: string): boolean {
  const kind = deviceKind(host, device);
  if (kind === "bridge") {
    return portsOf(host, device).some((port) => deviceKind(host, port.name) === "card");
  }
  // A node that is itself a container has a veth for a card.
  return kind === "veth" ? deviceRole(host, device) !== "pod" : kind === "card" && device !== "lo";
}

/** The addresses by which other machines on its networks know the host. */
export const cardAddresses = derived((host: Host): readonly Address[] => {
  return [...addressesByDevice(host)]
    .filter(([device]) => facesNetwork(host, device) && host.link(device)?.up !== false)
    .flatMap(([, addresses]) => addresses.filter((address) => address.scope !== "link"));
});

/** A dump cut at the end of a line looks whole, but lacks devices that the other dumps name. */
export const devicesAreWhole = derived((host: Host): boolean => {
  if (!host.listing("links") && !host.listing("addresses", { family: 4 })) return false;

  const routed = host.facts("route").every((route) => {
    const device = route.nextHops[0]?.device;
    if (device === undefined) return true;
    const needsAddress = route.type === "local" && route.protocol === "kernel";
    return needsAddress && typeof route.to.ip === "number"
      ? addressesByDevice(host).has(device)
      : host.link(device) !== undefined;
  });
  return routed && host.facts("fdb-entry").every((entry) => host.link(entry.device));
});

export function devicesMissing(host: Host): { reason: string } {
  return { reason: `The devices of ${host.name} were not captured in full (ip -d addr).` };
}

export function isCaptured(host: Host): boolean {
  return host.facts("address").length > 0 || host.facts("route").length > 0;
}
