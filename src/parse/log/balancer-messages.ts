import type { KnownMessage } from "./wording.ts";

export const balancerMessages: readonly KnownMessage[] = [
  {
    id: "kube-vip-created-virtual-server",
    wordings: [
      "Created Load-Balancer services on [{address}]",
      "Created Load-Balancer services on [{ip}:{port}]",
      "load-Balancer services created…{ip}…port={port}",
      "load-Balancer services created…{address}",
    ],
  },
  { id: "kube-vip-virtual-server-missing", wordings: ["querying backends…file does not exist"] },
  {
    id: "kube-vip-started",
    wordings: [
      "Starting kube-vip.io",
      "kube-vip.io version=",
      "Starting IPVS LoadBalancer",
      "is assuming leadership of the cluster",
    ],
  },
  {
    id: "haproxy-server-down",
    wordings: ["Server {name} is DOWN, reason"],
  },
  {
    id: "haproxy-sessions-left",
    wordings: ["Server {name} is DOWN…left. {number} sessions active"],
  },
  { id: "haproxy-server-up", wordings: ["Server {name} is UP, reason"] },
  {
    id: "servicelb-forwards",
    wordings: ["+ iptables -t nat -I PREROUTING…--dport {port} -j DNAT"],
    implies: { name: "iptables" },
  },
  {
    id: "servicelb-forwards",
    wordings: ["+ ip6tables -t nat -I PREROUTING…--dport {port} -j DNAT"],
    implies: { name: "ip6tables" },
  },
];
