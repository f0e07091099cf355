import type { Random } from "./random.ts";

// Three hosts in a triangle. `left` has two pods on a bridge, `right` one routed pod.
//
//            middle
//      net 1 /    \ net 2
//        left ---- right
//             net 3

export const HOSTS = ["left", "middle", "right"] as const;
export type HostName = (typeof HOSTS)[number];

export const BRIDGE_NET = 10;
export const ROUTED_NET = 11;
export const SERVICE_NET = 96;
export const PORTS = [80, 81, 8080];

export interface Network {
  readonly family: 4 | 6;
  readonly overlay: "vxlan" | "direct" | "through-middle";
  address(net: number, host: number): string;
  subnet(net: number): string;
}

const WIRES = [
  { net: 1, ends: ["left", "middle"] },
  { net: 2, ends: ["middle", "right"] },
  { net: 3, ends: ["left", "right"] },
] as const;

export const PODS = [
  { name: "one", node: "left", net: BRIDGE_NET, host: 11, veth: "veth1" },
  { name: "two", node: "left", net: BRIDGE_NET, host: 12, veth: "veth2" },
  { name: "three", node: "right", net: ROUTED_NET, host: 13, veth: "cali3" },
] as const;

export const NAMESPACES = [...HOSTS, ...PODS.map((pod) => pod.name)];

export function drawNetwork(random: Random): Network {
  const family = random.chance(0.25) ? 6 : 4;
  return {
    family,
    overlay: random.pick(["vxlan", "direct", "through-middle"] as const),
    address: (net, host) => (family === 4 ? `10.${net}.0.${host}` : `fd00:${net}::${host}`),
    subnet: (net) => (family === 4 ? `10.${net}.0.0/24` : `fd00:${net}::/64`),
  };
}

function numberOf(host: HostName): number {
  return HOSTS.indexOf(host) + 1;
}

function netsOf(host: HostName): number[] {
  return WIRES.filter(({ ends }) => ends.some((end) => end === host)).map(({ net }) => net);
}

export function addressesOf(network: Network, host: HostName): string[] {
  return netsOf(host).map((net) => network.address(net, numberOf(host)));
}

export function podAddresses(network: Network): string[] {
  return PODS.map((pod) => network.address(pod.net, pod.host));
}

export function devicesOf(host: HostName): string[] {
  const inner = { left: ["cni0", "vxlan0"], middle: [], right: ["cali3", "vxlan0"] }[host];
  return ["lo", ...netsOf(host).map((net) => `eth${net}`), ...inner];
}

/** The next hops that a host can reach directly. */
export function neighboursOf(network: Network, host: HostName): string[] {
  return WIRES.filter(({ net }) => netsOf(host).includes(net)).map(({ net, ends }) => {
    return network.address(net, numberOf(ends[0] === host ? ends[1] : ends[0]));
  });
}

/** `ip -batch` lines that make the wires. They run outside every namespace of the set-up. */
export function wiring(): string[] {
  return [
    ...WIRES.map(({ net, ends: [near, far] }) => {
      return `link add eth${net} netns ${near} type veth peer name eth${net} netns ${far}`;
    }),
    ...PODS.map(({ name, node, veth }) => {
      return `link add ${veth} netns ${node} type veth peer name eth0 netns ${name}`;
    }),
  ];
}

function assign(network: Network, net: number, host: number, device: string): string[] {
  const length = network.family === 4 ? 24 : 64;
  return [
    `addr add ${network.address(net, host)}/${length} dev ${device}`,
    `link set ${device} up`,
  ];
}

export function podCommands(network: Network, pod: (typeof PODS)[number]): string[] {
  const gateway = network.address(pod.net, 1);
  return [
    "link set lo up",
    ...assign(network, pod.net, pod.host, "eth0"),
    `route add default via ${gateway}`,
  ];
}

export function hostCommands(network: Network, host: HostName, random: Random): string[] {
  const { address, subnet } = network;
  const cards = netsOf(host).flatMap((net) => assign(network, net, numberOf(host), `eth${net}`));
  const common = ["link set lo up", ...cards];
  if (host === "middle") {
    return [
      ...common,
      `route add ${subnet(3)} via ${random.pick(neighboursOf(network, host))}`,
      `route add ${subnet(BRIDGE_NET)} via ${address(1, 1)}`,
      `route add ${subnet(ROUTED_NET)} via ${address(2, 3)}`,
    ];
  }

  const gateway = address(host === "left" ? 1 : 2, numberOf("middle"));
  const pods = host === "left" ? bridge(network, random) : routedPod(network);
  return [...common, `route add default via ${gateway}`, ...pods, ...overlay(network, host)];
}

function bridge(network: Network, random: Random): string[] {
  const hairpin = random.chance(0.7) ? "on" : "off";
  const ports = PODS.filter(({ node }) => node === "left").flatMap(({ veth }) => [
    `link set ${veth} master cni0 up`,
    `link set ${veth} type bridge_slave hairpin ${hairpin}`,
  ]);
  const made = "link add cni0 address 02:00:00:00:0a:01 type bridge mcast_snooping 0";
  return [made, ...assign(network, BRIDGE_NET, 1, "cni0"), ...ports];
}

function routedPod({ address }: Network): string[] {
  return [
    `addr add ${address(ROUTED_NET, 1)} dev cali3`,
    "link set cali3 up",
    `route add ${address(ROUTED_NET, 13)} dev cali3`,
  ];
}

export function tunnelEnd(network: Network, host: HostName): { mac: string; outer: string } {
  const outer = network.address(host === "left" ? 1 : 2, numberOf(host));
  return { mac: `02:00:00:00:00:0${numberOf(host)}`, outer };
}

function overlay(network: Network, host: "left" | "right"): string[] {
  const { address, subnet } = network;
  const peer = host === "left" ? "right" : "left";
  const [ownNet, peerNet] = host === "left" ? [BRIDGE_NET, ROUTED_NET] : [ROUTED_NET, BRIDGE_NET];
  if (network.overlay === "through-middle") return [];
  if (network.overlay === "direct") {
    return [`route add ${subnet(peerNet)} via ${address(3, numberOf(peer))}`];
  }

  const { mac, outer } = tunnelEnd(network, host);
  return [
    `link add vxlan0 address ${mac} up type vxlan id 1 local ${outer} dstport 4789 nolearning`,
    `addr add ${address(ownNet, 99)} dev vxlan0`,
    `neigh add ${address(peerNet, 99)} lladdr ${tunnelEnd(network, peer).mac} dev vxlan0 nud permanent`,
    `route add ${subnet(peerNet)} via ${address(peerNet, 99)} dev vxlan0 onlink`,
  ];
}
