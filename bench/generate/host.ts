import type { Cluster, Node, Pod } from "./cluster.ts";
import { hex, mac, shuffled, uid } from "./random.ts";

const UP = "<BROADCAST,MULTICAST,UP,LOWER_UP>";
const LIMITS = "allmulti 0 minmtu 68 maxmtu 65535";
const QUEUES = "numtxqueues 1 numrxqueues 1 gso_max_size 65536 gso_max_segs 65535";
const FOREVER = "\n       valid_lft forever preferred_lft forever";

/** The files of a flannel node that do not depend on the proxy's rules, by name. */
export function hostFiles(cluster: Cluster, node: Node): Map<string, string[]> {
  const peers = cluster.nodes.filter((peer) => peer !== node);
  const vtep = (peer: Node): string => mac(`vtep${peer.name}`);

  return new Map([
    ["bridge-fdb.txt", peers.map((p) => `${vtep(p)} dev flannel.1 dst ${p.ip} self permanent`)],
    ["ip-addr.txt", addresses(cluster, node)],
    ["ip-neigh.txt", peers.map((p) => `${p.podNet}.0 dev flannel.1 lladdr ${vtep(p)} PERMANENT `)],
    ["ip-route.txt", routes(cluster, node, peers)],
    [
      "ip-rule.txt",
      [
        "0:\tfrom all lookup local",
        "32766:\tfrom all lookup main",
        "32767:\tfrom all lookup default",
      ],
    ],
    ["ss.txt", SOCKETS],
    ["sysctl.txt", sysctls(cluster, node)],
  ]);
}

function boundAddresses({ mode, services }: Cluster): string[] {
  return mode === "ipvs" ? services.map((service) => service.clusterIp) : [];
}

function veth(pod: Pod): string {
  return `veth${hex(pod.name, 8)}`;
}

function linkLocal(pod: Pod): string {
  return `fe80::b4${hex(pod.name, 2)}:ff:fe1${hex(pod.ip, 1)}:1${hex(pod.hash, 3)}`;
}

function addresses(cluster: Cluster, node: Node): string[] {
  const { name, ip, podNet } = node;
  const devices = `1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue state UNKNOWN group default qlen 1000
    link/loopback 00:00:00:00:00:00 brd 00:00:00:00:00:00 promiscuity 0  ${LIMITS} ${QUEUES}
    inet 127.0.0.1/8 scope host lo${FOREVER}
2: eno1: ${UP} mtu 1500 qdisc mq state UP group default qlen 1000
    link/ether ${mac(name)} brd ff:ff:ff:ff:ff:ff promiscuity 0  ${LIMITS} ${QUEUES}
    inet ${ip}/16 brd 192.168.255.255 scope global eno1${FOREVER}
3: cni0: ${UP} mtu 1450 qdisc noqueue state UP group default qlen 1000
    link/ether ${mac(`cni${name}`)} brd ff:ff:ff:ff:ff:ff promiscuity 0  ${LIMITS}
    bridge forward_delay 1500 hello_time 200 max_age 2000 ageing_time 30000 stp_state 0 ${QUEUES}
    inet ${podNet}.1/24 brd ${podNet}.255 scope global cni0${FOREVER}
4: flannel.1: ${UP} mtu 1450 qdisc noqueue state UNKNOWN group default
    link/ether ${mac(`vtep${name}`)} brd ff:ff:ff:ff:ff:ff promiscuity 0  ${LIMITS}
    vxlan id 1 local ${ip} dev eno1 srcport 0 0 dstport 8472 nolearning ttl auto ageing 300 udpcsum ${QUEUES}
    inet ${podNet}.0/32 scope global flannel.1${FOREVER}`;

  const dummy = `5: kube-ipvs0: <BROADCAST,NOARP> mtu 1500 qdisc noop state DOWN group default
    link/ether ${mac(`ipvs${name}`)} brd ff:ff:ff:ff:ff:ff promiscuity 0  ${LIMITS}
    dummy ${QUEUES}`;
  const bound = shuffled(boundAddresses(cluster), name).map(
    (address) => `    inet ${address}/32 scope global kube-ipvs0${FOREVER}`,
  );

  const veths = node.pods.map(
    (
      pod,
      index,
    ) => `${index + 6}: ${veth(pod)}@if2: ${UP} mtu 1450 qdisc noqueue master cni0 state UP group default qlen 1000
    link/ether ${mac(pod.name)} brd ff:ff:ff:ff:ff:ff link-netns cni-${uid(pod.name)} promiscuity 1  ${LIMITS}
    veth
    bridge_slave state forwarding priority 32 cost 2 hairpin on guard off root_block off fastleave off learning on flood on port_no 0x${(index + 1).toString(16)} ${QUEUES}
    inet6 ${linkLocal(pod)}/64 scope link${FOREVER}`,
  );

  return [devices, ...(bound.length > 0 ? [dummy] : []), ...bound, ...veths];
}

function routes(cluster: Cluster, node: Node, peers: readonly Node[]): string[] {
  const { ip, podNet, pods } = node;
  const local = (address: string, device: string): string =>
    `local ${address} dev ${device} table local proto kernel scope host src ${address} `;

  return [
    "default via 192.168.0.1 dev eno1 ",
    `${podNet}.0/24 dev cni0 proto kernel scope link src ${podNet}.1 `,
    ...peers.map((peer) => `${peer.podNet}.0/24 via ${peer.podNet}.0 dev flannel.1 onlink `),
    `192.168.0.0/16 dev eno1 proto kernel scope link src ${ip} `,
    ...boundAddresses(cluster).map((address) => local(address, "kube-ipvs0")),
    local(`${podNet}.0`, "flannel.1"),
    local(`${podNet}.1`, "cni0"),
    "local 127.0.0.0/8 dev lo table local proto kernel scope host src 127.0.0.1 ",
    local("127.0.0.1", "lo"),
    local(ip, "eno1"),
    ...pods.flatMap((pod) => [
      `fe80::/64 dev ${veth(pod)} proto kernel metric 256 pref medium`,
      `local ${linkLocal(pod)} dev ${veth(pod)} table local proto kernel metric 0 pref medium`,
      `multicast ff00::/8 dev ${veth(pod)} table local proto kernel metric 256 pref medium`,
    ]),
  ];
}

function sysctls({ mode }: Cluster, node: Node): string[] {
  const forwarding = node.dropsForwarded ? 0 : 1;
  const devices = ["all", "cni0", "default", "eno1", "flannel/1", "lo", ...node.pods.map(veth)];
  const perDevice = Object.entries({
    accept_local: 0,
    arp_announce: 0,
    arp_ignore: 0,
    forwarding,
    route_localnet: 0,
    rp_filter: 1,
  });

  return [
    `net.ipv4.ip_forward = ${forwarding}`,
    ...devices.flatMap((device) =>
      perDevice.map(([key, value]) => `net.ipv4.conf.${device}.${key} = ${value}`),
    ),
    `net.ipv4.vs.conntrack = ${mode === "ipvs" ? 1 : 0}`,
    ...devices.map((device) => `net.ipv6.conf.${device}.forwarding = 0`),
    "net.bridge.bridge-nf-call-iptables = 1",
    "net.netfilter.nf_conntrack_count = 2210",
    "net.netfilter.nf_conntrack_max = 131072",
  ];
}

const SOCKETS = [
  "Netid State  Recv-Q Send-Q   Local Address:Port    Peer Address:Port Process",
  "udp   UNCONN 0      0              0.0.0.0:8472         0.0.0.0:*",
  'tcp   LISTEN 0      4096         127.0.0.1:10249        0.0.0.0:*     users:(("kube-proxy",pid=181,fd=10))',
  'tcp   LISTEN 0      4096                 *:10256              *:*     users:(("kube-proxy",pid=181,fd=9))',
  'tcp   LISTEN 0      4096                 *:10250              *:*     users:(("kubelet",pid=150,fd=5))',
];
