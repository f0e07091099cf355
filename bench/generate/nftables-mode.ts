import {
  backendsOn,
  type Cluster,
  type Node,
  POD_RANGE,
  SERVICE_RANGE,
  type Service,
} from "./cluster.ts";
import { iptablesSave } from "./iptables-save.ts";
import { shuffled } from "./random.ts";

const BY_ADDRESS = "ipv4_addr . inet_proto . inet_service : verdict";
const BY_PORT = "inet_proto . inet_service : verdict";
const CHECKS = ["ct state new jump service-endpoints-check", "ct state new jump cluster-ips-check"];

const BASE_CHAINS = Object.entries({
  "filter-forward": ["type filter hook forward priority filter; policy accept;", ...CHECKS],
  "filter-output": ["type filter hook output priority filter; policy accept;", ...CHECKS],
  "nat-prerouting": ["type nat hook prerouting priority dstnat; policy accept;", "jump services"],
  "nat-output": ["type nat hook output priority -100; policy accept;", "jump services"],
  "nat-postrouting": [
    "type nat hook postrouting priority srcnat; policy accept;",
    "jump masquerading",
  ],
  "service-endpoints-check": ["ip daddr . meta l4proto . th dport vmap @no-endpoint-services"],
  services: [
    "ip daddr . meta l4proto . th dport vmap @service-ips",
    "ip daddr @nodeport-ips meta l4proto . th dport vmap @service-nodeports",
  ],
  masquerading: [
    "meta mark & 0x00004000 == 0x00000000 return",
    "meta mark set meta mark ^ 0x00004000",
    "masquerade fully-random",
  ],
  "cluster-ips-check": [
    'ip daddr @cluster-ips reject comment "Reject traffic to invalid ports of ClusterIPs"',
    `ip daddr ${SERVICE_RANGE} drop comment "Drop traffic to unallocated ClusterIPs"`,
  ],
  "mark-for-masquerade": ["meta mark set meta mark | 0x00004000"],
  "reject-chain": ["reject"],
}).map(([name, rules]) => block(`chain ${name}`, rules));

export function nftablesModeFiles(cluster: Cluster, node: Node): Map<string, string[]> {
  const services = shuffled(cluster.services, node.name);
  const backed = services.filter((service) => service.pods.length > 0);

  const ruleset = [
    "table ip kube-proxy {",
    '\tcomment "rules for kube-proxy"',
    ...sets(node, services),
    ...BASE_CHAINS,
    ...backed.flatMap((service) => serviceChains(node, service)),
    "}",
  ];
  return new Map([
    ["iptables-save.txt", iptablesSave(node, { filter: [], nat: [] })],
    ["nft.txt", ruleset],
  ]);
}

function sets(node: Node, services: readonly Service[]): string[] {
  const clusterIps = services.map((service) => service.clusterIp);
  const rejected: string[] = [];
  const byAddress: string[] = [];
  const byPort: string[] = [];

  for (const service of services) {
    const key = `${service.clusterIp} . tcp . 80`;
    if (service.pods.length === 0) {
      rejected.push(
        `${key} comment "${service.namespace}/${service.name}:http" : goto reject-chain`,
      );
      continue;
    }
    byAddress.push(`${key} : goto service-${suffix(service)}`);
    if (service.nodePort)
      byPort.push(`tcp . ${service.nodePort} : goto external-${suffix(service)}`);
  }

  return [
    set("set cluster-ips", "ipv4_addr", clusterIps),
    set("set nodeport-ips", "ipv4_addr", [node.ip]),
    set("map no-endpoint-services", BY_ADDRESS, rejected),
    set("map service-ips", BY_ADDRESS, byAddress),
    set("map service-nodeports", BY_PORT, byPort),
  ];
}

function serviceChains(node: Node, service: Service): string[] {
  const endpoints = backendsOn(node, service).map(({ ip, hash }) => ({
    ip,
    chain: `endpoint-${suffix(service, hash)}__${ip}/8080`,
  }));
  const choices = endpoints.map(({ chain }, index) => `${index} : goto ${chain}`);
  const external = block(`chain external-${suffix(service)}`, [
    "jump mark-for-masquerade",
    `goto service-${suffix(service)}`,
  ]);

  return [
    ...endpoints.map(({ ip, chain }) =>
      block(`chain ${chain}`, [
        `ip saddr ${ip} jump mark-for-masquerade`,
        `meta l4proto tcp dnat to ${ip}:8080`,
      ]),
    ),
    block(`chain service-${suffix(service)}`, [
      `ip daddr ${service.clusterIp} ip saddr != ${POD_RANGE} jump mark-for-masquerade`,
      `numgen random mod ${choices.length} vmap { ${choices.join(", ")} }`,
    ]),
    ...(service.nodePort ? [external] : []),
  ];
}

function suffix(service: Service, hash: string = service.hash): string {
  return `${hash.slice(0, 8)}-${service.namespace}/${service.name}/tcp/http`;
}

function set(header: string, type: string, elements: readonly string[]): string {
  const members = elements.length > 0 ? [`elements = { ${elements.join(",\n\t\t\t     ")} }`] : [];
  return block(header, [`type ${type}`, ...members]);
}

function block(header: string, lines: readonly string[]): string {
  return `\t${header} {\n\t\t${lines.join("\n\t\t")}\n\t}\n`;
}
