import { ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";
import { endpointsTable, ipAddr, nodesTable } from "../support/samples.ts";

const endpoint = (ip: string) =>
  ran("kubectl get endpoints", endpointsTable({ kubernetes: `${ip}:6443` }), "boss");
const on = (host: string, devices: Record<string, string[]>) =>
  ran("ip addr", ipAddr(devices), host);
const twoNetworks =
  on("boss", { ens3: ["198.51.100.7/24"], ens4: ["172.30.4.10/24"] }) +
  on("rack-1", { ens4: ["172.30.4.11/24"] });
const timeout = ran(
  "kubectl logs kube-flannel-ds-x7k2p",
  'E0304 11:02:17.000001       1 main.go:228] Get "https://10.96.0.1:443/api": dial tcp 10.96.0.1:443: i/o timeout',
);

ruleTable("apiserver-advertise-wrong", {
  fires: [
    {
      name: "the endpoint is asked for by jsonpath",
      input: [
        "vagrant@elm:~$ kubectl get endpoints kubernetes -o jsonpath='{.subsets[*].addresses[*].ip}'",
        "10.0.2.15",
        "vagrant@elm:~$ ip -br -4 addr",
        "enp0s3           UP             10.0.2.15/24",
        "vagrant@oak:~$ ip -br -4 addr",
        "enp0s3           UP             10.0.2.15/24",
        "",
      ].join("\n"),
      mentions: ["10.0.2.15"],
    },
    {
      name: "the NAT address of every machine",
      input:
        endpoint("10.0.2.15") +
        on("boss", { eth0: ["10.0.2.15/24"], eth1: ["172.30.4.10/24"] }) +
        on("rack-1", { eth0: ["10.0.2.15/24"], eth1: ["172.30.4.11/24"] }),
      fix: ["--advertise-address=172.30.4.10"],
      confidence: "confirmed",
    },
    {
      name: "a join that dials it",
      input: ran(
        "journalctl -u kubelet | tail -1",
        'Mar 04 11:02:17 rack-1 kubelet[9]: Get "https://10.0.2.15:6443/api": dial tcp 10.0.2.15:6443: connect: connection refused',
        "rack-1",
      ),
    },
    {
      name: "a network that the workers are not on",
      input: endpoint("198.51.100.7") + twoNetworks + timeout,
      mentions: ["198.51.100.7", "172.30.4.10"],
    },
  ],
  leads: [{ name: "the timeout alone", input: timeout }],
  quiet: [
    {
      name: "another network, with nothing failing",
      input: endpoint("198.51.100.7") + twoNetworks,
    },
    { name: "the shared network", input: endpoint("172.30.4.10") + twoNetworks + timeout },
    {
      name: "a single node",
      input:
        endpoint("10.0.2.15") +
        ran("kubectl get nodes -o wide", nodesTable({ boss: "10.0.2.15" }), "boss"),
    },
    {
      name: "a managed control plane",
      input:
        endpoint("172.16.0.2") +
        ran("kubectl get nodes -o wide", nodesTable({ "rack-1": "172.30.4.11" })) +
        timeout,
    },
  ],
});
