import type { Family, Ip } from "../../net/ip.ts";
import { formatIpPort, type IpPort, type Transport } from "../../net/port.ts";
import type { Prefix } from "../../net/prefix.ts";
import type { Located } from "./source.ts";

// An optional field is one that some formats do not show: undefined means unknown.

export interface Link extends Located {
  readonly kind: "link";
  /** Without the `@peer` suffix. */
  readonly name: string;
  readonly index?: number;
  /** What follows `@`: a parent device, or `if7` for a peer in another namespace. */
  readonly parent?: string;
  /** Administratively up. */
  readonly up?: boolean;
  readonly carrier?: boolean;
  readonly noArp?: boolean;
  readonly pointToPoint?: boolean;
  /** Asked for by flag, or in force for another reason, which only `ip -d` shows. */
  readonly promiscuous?: boolean;
  readonly mtu?: number;
  readonly mac?: string;
  readonly master?: string;
  /** bridge, veth, vxlan, ipip, dummy, wireguard, tun and so on. Mostly needs `ip -d`. */
  readonly type?: string;
  readonly tunnel?: Tunnel;
  /** Of a bridge port. */
  readonly hairpin?: boolean;
  /** A bridge's own nf_call_iptables and nf_call_ip6tables. */
  readonly callsNetfilter?: Record<Family, boolean>;
}

export interface Tunnel {
  readonly local?: Ip;
  readonly remote?: Ip;
  /** The underlay device. */
  readonly device?: string;
  readonly port?: number;
  readonly vni?: number;
  /** Its peers come from eBPF or OVS, not from the kernel's tables. */
  readonly external?: boolean;
}

/** An address on a device. It is a Prefix too: the subnet that it lies in. */
export interface Address extends Located, Prefix {
  readonly kind: "address";
  readonly device: string;
  readonly scope?: string;
  readonly peer?: Prefix;
  readonly secondary?: boolean;
  readonly deprecated?: boolean;
  readonly tentative?: boolean;
  readonly noPrefixRoute?: boolean;
}

export type RouteType =
  | "unicast"
  | "local"
  | "broadcast"
  | "anycast"
  | "multicast"
  | "blackhole"
  | "unreachable"
  | "prohibit"
  | "throw";

export interface NextHop {
  readonly via?: Ip;
  readonly device?: string;
  readonly onLink?: boolean;
  readonly weight?: number;
}

export interface Route extends Located {
  readonly kind: "route";
  readonly type: RouteType;
  readonly to: Prefix;
  /** "main", "local", "default", another name, or a number's digits. */
  readonly table: string;
  /** Empty for a route that rejects, several for multipath. */
  readonly nextHops: readonly NextHop[];
  readonly metric?: number;
  readonly preferredSource?: Ip;
  readonly scope?: string;
  readonly protocol?: string;
  readonly mtu?: number;
}

/** The kernel's answer to `ip route get`. */
export interface RouteLookup extends Located {
  readonly kind: "route-lookup";
  readonly to: Ip;
  readonly from?: Ip;
  readonly inInterface?: string;
  readonly route?: Route;
  /** Such as "Invalid cross-device link", which is how a reverse-path drop shows. */
  readonly error?: string;
}

export interface RoutingRule extends Located {
  readonly kind: "routing-rule";
  readonly family: Family;
  readonly priority: number;
  readonly action: "lookup" | "goto" | "nop" | "blackhole" | "unreachable" | "prohibit";
  readonly table?: string;
  readonly gotoPriority?: number;
  readonly negated?: boolean;
  readonly from?: Prefix;
  readonly to?: Prefix;
  readonly mark?: { value: number; mask: number };
  readonly inInterface?: string;
  readonly outInterface?: string;
  readonly protocol?: number;
  readonly sourcePorts?: { from: number; to: number };
  readonly destinationPorts?: { from: number; to: number };
  readonly suppressPrefixLength?: number;
  /** A selector that is not modelled, such as uidrange. */
  readonly unknownSelector?: string;
}

export interface Neighbour extends Located {
  readonly kind: "neighbour";
  readonly ip: Ip;
  readonly device: string;
  readonly mac?: string;
  /** In lower case: reachable, stale, permanent, failed, incomplete and so on. */
  readonly state?: string;
}

export interface FdbEntry extends Located {
  readonly kind: "fdb-entry";
  readonly mac: string;
  readonly device: string;
  /** The VXLAN peer. */
  readonly destination?: Ip;
  readonly master?: string;
  readonly permanent?: boolean;
}

export interface RealServer extends Located, IpPort {
  readonly forward?: "masq" | "route" | "tunnel" | "local";
  readonly weight?: number;
  readonly active?: number;
  readonly inactive?: number;
}

/** A real server that ipvsadm, run without -n, showed by a name. */
export interface NamedRealServer extends Located {
  /** Possibly cut short by ipvsadm's column. */
  readonly host: string;
  readonly port?: number;
  readonly weight?: number;
}

export interface VirtualServer extends Located {
  readonly kind: "virtual-server";
  readonly match: ({ protocol: Transport } & IpPort) | { mark: number; family: Family };
  readonly scheduler?: string;
  /** Seconds of session affinity. */
  readonly persistence?: number;
  /** Unpacked afresh on each read, since a large cluster has too many to keep as objects. */
  readonly realServers: readonly RealServer[];
  /** Not among `realServers`, so `whole` is false when there are any. */
  readonly namedServers?: readonly NamedRealServer[];
  /** From a typed `ipvsadm -A`: what someone set up, which the kernel may no longer hold. */
  readonly configuredOnly?: boolean;
  /** No real server is hidden. This can hold in a filtered source, as after `grep -A5`. */
  readonly whole: boolean;
}

export function virtualServerKey(match: VirtualServer["match"]): string {
  if ("mark" in match) return `fwmark ${match.mark} ipv${match.family}`;
  return `${match.protocol} ${formatIpPort(match)}`;
}

export interface Sysctl extends Located {
  readonly kind: "sysctl";
  /** Dotted, with `/` for a dot within a device's name: net.ipv4.conf.flannel/1.rp_filter. */
  readonly key: string;
  /** null when the kernel says that there is no such key. */
  readonly value: string | null;
  /** From a file such as sysctl.conf, so not necessarily in force. */
  readonly configuredOnly?: boolean;
}

export interface KernelModule extends Located {
  readonly kind: "module";
  readonly name: string;
}

export interface Socket extends Located {
  readonly kind: "socket";
  readonly protocol: Transport;
  /** "listen" (a bound, unconnected UDP socket too), "established", "syn-sent" and so on. */
  readonly state: string;
  /** A wildcard is the unspecified address. */
  readonly local: IpPort;
  readonly peer?: IpPort;
  /** Of an IPv6 wildcard: whether it takes IPv4 too. ss tells (`*:80`); netstat does not. */
  readonly dualStack?: boolean;
  readonly process?: string;
}

/** A sample: UDP flows and translated flows, a few for each destination and answering address. */
export interface ConntrackEntry extends Located {
  readonly kind: "conntrack-entry";
  readonly protocol: Transport;
  readonly original: { from: IpPort; to: IpPort };
  readonly reply: { from: IpPort; to: IpPort };
  readonly unreplied: boolean;
  readonly state?: string;
}

/** `conntrack -S`, summed over the CPUs. The counters run from boot. */
export interface ConntrackStats extends Located {
  readonly kind: "conntrack-stats";
  readonly drop: number;
  readonly earlyDrop: number;
  readonly insertFailed: number;
}

/** One name on one line of /etc/hosts. */
export interface HostsEntry extends Located {
  readonly kind: "hosts-entry";
  readonly name: string;
  readonly ip: Ip;
}

/** Whether ufw or firewalld manages the host. Its rules in the kernel outrank what it lists. */
export interface FirewallManager extends Located {
  readonly kind: "firewall-manager";
  readonly tool: "ufw" | "firewalld";
  readonly active: boolean;
  /** The ports that it lets in. Absent when they were not listed, or it lets in more than ports. */
  readonly open?: readonly OpenPorts[];
  /** The firewalld zone that was listed. */
  readonly zone?: { readonly name: string; readonly interfaces: readonly string[] };
}

export interface OpenPorts {
  /** Absent for both TCP and UDP. */
  readonly protocol?: Transport;
  readonly from: number;
  readonly to: number;
}

/** One line of `ethtool -k`. */
export interface Offload extends Located {
  readonly kind: "offload";
  readonly device?: string;
  readonly feature: string;
  readonly on: boolean;
}

/** What `arping` heard: one entry for each MAC that answered. */
export interface ArpProbe extends Located {
  readonly kind: "arp-probe";
  readonly ip: Ip;
  readonly replies: readonly (Located & { mac: string })[];
}

/** From `hostname`, `uname` or a collector's manifest. */
export interface HostIdentity extends Located {
  readonly kind: "host-identity";
  readonly hostname?: string;
  readonly machineId?: string;
  readonly kernel?: string;
}

export type HostFact =
  | Link
  | Address
  | Route
  | RouteLookup
  | RoutingRule
  | Neighbour
  | FdbEntry
  | VirtualServer
  | Sysctl
  | KernelModule
  | Socket
  | ConntrackEntry
  | ConntrackStats
  | HostsEntry
  | FirewallManager
  | Offload
  | ArpProbe
  | HostIdentity;
