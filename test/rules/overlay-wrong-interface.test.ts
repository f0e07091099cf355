import { ruleTable } from "../support/rule-table.ts";
import { ACROSS_NODES, addresses, kubectl, NODES, on } from "./network-samples.ts";

const annotated = (key, ...values) =>
  kubectl(
    "get nodes -o yaml",
    "apiVersion: v1",
    "items:",
    ...values.flatMap((value, index) => [
      "- apiVersion: v1",
      "  kind: Node",
      "  metadata:",
      "    annotations:",
      `      ${key}: ${value}`,
      `    name: ${["oak", "elm"][index]}`,
      "  status:",
      "    addresses:",
      `    - address: 172.30.5.${index + 1}`,
      "      type: InternalIP",
    ]),
    "kind: List",
  );
const FLANNEL = "flannel.alpha.coreos.com/public-ip";
const CARDS = addresses(
  "elm",
  ["eth0", "10.0.2.15/24"],
  ["eth1", "172.30.5.2/24"],
  ["br-0123456789ab", "172.19.0.1/16"],
);
const LOG = kubectl(
  "logs kube-flannel-ds-x7k2p",
  "I0303 10:00:01.000000       1 match.go:264] Using interface with name eth0 and address 10.0.2.15",
);

ruleTable("overlay-wrong-interface", {
  fires: [
    {
      name: "a peer in calicoctl's table is a Docker bridge",
      input: [
        "root@elm:~# calicoctl node status",
        "| PEER ADDRESS |     PEER TYPE     | STATE |  SINCE   |    INFO     |",
        "| 10.30.1.12   | node-to-node mesh | up    | 07:41:02 | Established |",
        "| 172.19.0.1   | node-to-node mesh | start | 07:41:00 | Connect     |",
        "root@oak:~# ip -br -4 a",
        "ens192           UP             10.30.1.13/24",
        "br-51c0e7d2a9f4  UP             172.19.0.1/16",
        "",
      ].join("\n"),
      mentions: ["172.19.0.1"],
    },
    {
      name: "a peer routes to a Docker bridge",
      input:
        on("oak", "ip route", "10.50.7.0/26 via 172.19.0.1 dev tunl0 proto bird onlink") +
        NODES +
        CARDS,
      nodes: ["elm"],
    },
    {
      name: "two nodes announce one address",
      input: annotated(FLANNEL, "10.0.2.15", "10.0.2.15") + CARDS,
      nodes: ["oak", "elm"],
      fix: ["--iface=eth1"],
    },
    {
      name: "Calico took a Docker bridge",
      input: annotated("projectcalico.org/IPv4Address", "172.30.5.1/24", "172.19.0.1/16") + CARDS,
      nodes: ["elm"],
      mentions: ["172.19.0.1"],
      fix: ["IP_AUTODETECTION_METHOD=interface=eth1"],
    },
    { name: "flannel's log names the NAT card", input: ACROSS_NODES + LOG, confidence: "likely" },
    {
      name: "Calico finds its address taken",
      input:
        "2024-03-03 10:00:01.000 [WARNING][9] startup.go 1107: Calico node 'oak' is already using the IPv4 address 172.18.0.1.\n",
    },
    {
      name: "Calico's log alone names a Docker bridge",
      input:
        "2024-01-02 03:04:05.000 [INFO][9] Using autodetected IPv4 address on interface br-0123456789ab: 172.19.0.1/16\n",
    },
    {
      name: "calicoctl shows an address on a Docker bridge",
      input:
        on(
          "oak",
          "calicoctl get nodes -o wide",
          "NAME   ASN       IPV4            IPV6",
          "oak    (64512)   172.30.5.1/24",
          "elm    (64512)   172.19.0.1/16",
        ) + addresses("elm", ["br-0123456789ab", "172.19.0.1/16"]),
      nodes: ["elm"],
    },
    {
      name: "the forwarding table leads to the NAT address",
      input:
        ACROSS_NODES +
        on(
          "elm",
          "bridge fdb show dev flannel.1",
          "02:00:00:00:00:01 dst 10.0.2.15 self permanent",
        ),
      mentions: ["10.0.2.15"],
    },
    {
      name: "annotations without the names of their Nodes",
      input: kubectl(
        "get nodes -o yaml | grep public-ip",
        ...Array(2).fill("      flannel.alpha.coreos.com/public-ip: 10.0.2.15"),
      ),
      confidence: "confirmed",
    },
  ],
  leads: [
    {
      name: "another network, and a symptom",
      input: ACROSS_NODES + annotated(FLANNEL, "172.30.9.1", "172.30.9.2"),
    },
  ],
  quiet: [
    {
      name: "the NAT card is unused",
      input: annotated(FLANNEL, "172.30.5.1", "172.30.5.2") + CARDS,
    },
    { name: "a network of its own", input: annotated(FLANNEL, "172.30.9.1", "172.30.9.2") },
    { name: "a single machine", input: LOG },
  ],
});
