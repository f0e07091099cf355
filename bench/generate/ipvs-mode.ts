import { backendsOn, type Cluster, type Node, POD_RANGE, type Service } from "./cluster.ts";
import { comment, FORWARD_RULES, iptablesSave, PORTAL_RULES } from "./iptables-save.ts";
import { hex, shuffled } from "./random.ts";

const FILTER_RULES = [
  `INPUT ${comment("kubernetes ipvs access filter")} -j KUBE-IPVS-FILTER`,
  "KUBE-IPVS-FILTER -m set --match-set KUBE-CLUSTER-IP dst,dst -j RETURN",
  "KUBE-IPVS-FILTER -m conntrack --ctstate NEW -m set --match-set KUBE-IPVS-IPS dst -j REJECT --reject-with icmp-port-unreachable",
  ...FORWARD_RULES,
];

const NAT_RULES = [
  `KUBE-POSTROUTING ${comment("Kubernetes endpoints dst ip:port, source ip for solving hairpin purpose")} -m set --match-set KUBE-LOOP-BACK dst,dst,src -j MASQUERADE`,
  ...PORTAL_RULES,
  `KUBE-NODE-PORT -p tcp ${comment("Kubernetes nodeport TCP port for masquerade purpose")} -m set --match-set KUBE-NODE-PORT-TCP dst -j KUBE-MARK-MASQ`,
  "KUBE-SERVICES -s 127.0.0.0/8 -j RETURN",
  `KUBE-SERVICES ! -s ${POD_RANGE} ${comment("Kubernetes service cluster ip + port for masquerade purpose")} -m set --match-set KUBE-CLUSTER-IP dst,dst -j KUBE-MARK-MASQ`,
  "KUBE-SERVICES -m addrtype --dst-type LOCAL -j KUBE-NODE-PORT",
  "KUBE-SERVICES -m set --match-set KUBE-CLUSTER-IP dst,dst -j ACCEPT",
];

export function ipvsModeFiles(cluster: Cluster, node: Node): Map<string, string[]> {
  return new Map([
    ["ipset.txt", ipsets(cluster, node)],
    ["iptables-save.txt", iptablesSave(node, { filter: FILTER_RULES, nat: NAT_RULES })],
    ["ipvsadm.txt", virtualServers(cluster, node)],
  ]);
}

function virtualServers({ services }: Cluster, node: Node): string[] {
  const server = (frontend: string, service: Service): string[] => [
    `TCP  ${frontend} rr`,
    ...backendsOn(node, service).map(
      ({ ip }) => `  -> ${`${ip}:8080`.padEnd(28)} Masq    1      0          0         `,
    ),
  ];
  const exposed = services.filter((service) => service.nodePort);
  const ownAddresses = [`${node.podNet}.0`, `${node.podNet}.1`, node.ip];

  return [
    "IP Virtual Server version 1.2.1 (size=4096)",
    "Prot LocalAddress:Port Scheduler Flags",
    "  -> RemoteAddress:Port           Forward Weight ActiveConn InActConn",
    ...services.flatMap((service) => server(`${service.clusterIp}:80`, service)),
    ...ownAddresses.flatMap((ip) =>
      exposed.flatMap((service) => server(`${ip}:${service.nodePort}`, service)),
    ),
  ];
}

function ipsets({ services }: Cluster, node: Node): string[] {
  const hash = `family inet hashsize 1024 maxelem 65536 bucketsize 12 initval 0x${hex(node.name, 8)}`;
  const set = (name: string, type: string, members: readonly string[]): string[] => [
    `create ${name} ${type}`,
    ...shuffled(members, node.name + name).map((member) => `add ${name} ${member}`),
  ];

  const clusterIps = services.map((service) => service.clusterIp);
  const clusterPorts = clusterIps.map((ip) => `${ip},tcp:80`);
  const hairpins = node.pods.map(({ ip }) => `${ip},tcp:8080,${ip}`);
  const nodePorts = services.flatMap(({ nodePort }) => (nodePort ? [String(nodePort)] : []));
  return [
    ...set("KUBE-IPVS-IPS", `hash:ip ${hash}`, clusterIps),
    ...set("KUBE-NODE-PORT-TCP", "bitmap:port range 0-65535", nodePorts),
    ...set("KUBE-LOOP-BACK", `hash:ip,port,ip ${hash}`, hairpins),
    ...set("KUBE-CLUSTER-IP", `hash:ip,port ${hash}`, clusterPorts),
  ];
}
