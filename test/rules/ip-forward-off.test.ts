import { ruleTable } from "../support/rule-table.ts";
import { ACROSS_NODES, addresses, NODES, on, routesOfElm } from "./network-samples.ts";

const sysctl = (host, key, value) => on(host, `sysctl ${key}`, `${key} = ${value}`);
const OFF = sysctl("elm", "net.ipv4.ip_forward", 0);
const NO_IPV6 = sysctl("elm", "net.ipv6.conf.all.forwarding", 0);
const ON = sysctl("elm", "net.ipv4.ip_forward", 1);
const SERVICE_FAILS = "The NodePort times out.\n\n";
const file = (line) => on("elm", "cat /etc/sysctl.conf", line);

ruleTable("ip-forward-off", {
  fires: [
    {
      name: "pods are said to have no network",
      input: [
        "The pods on oak have no network.",
        "",
        "root@elm:~# sysctl net.ipv4.ip_forward",
        "net.ipv4.ip_forward = 1",
        "root@oak:~# sysctl net.ipv4.ip_forward",
        "net.ipv4.ip_forward = 0",
        "",
      ].join("\n"),
      nodes: ["oak"],
    },
    {
      name: "one of two machines differs while a Service fails",
      input: SERVICE_FAILS + ON + sysctl("rack-w2", "net.ipv4.ip_forward", 0),
      nodes: ["rack-w2"],
      confidence: "likely",
    },
    {
      name: "the only machine in a request for help",
      input: `My containers lost their network today.\n\n${OFF}`,
      confidence: "likely",
    },
    {
      name: "off on a node",
      input: NODES + OFF,
      nodes: ["elm"],
      confidence: "confirmed",
      fix: ["sysctl -w net.ipv4.ip_forward=1"],
    },
    {
      name: "a bare 0",
      input: ACROSS_NODES + on("elm", "cat /proc/sys/net/ipv4/ip_forward", "0"),
      confidence: "likely",
    },
    {
      name: "off on the bridge only",
      input: routesOfElm() + ON + sysctl("elm", "net.ipv4.conf.cni0.forwarding", 0),
      mentions: ["cni0"],
    },
    {
      name: "off for IPv6 pods",
      input: addresses("elm", ["cni0", "10.50.1.1/24 fd00:50:1::1/64"]) + NO_IPV6,
      mentions: ["IPv6"],
    },
    {
      name: "kubeadm's complaint",
      input:
        "[ERROR FileContent--proc-sys-net-ipv4-ip_forward]: /proc/sys/net/ipv4/ip_forward contents are not set to 1\n",
    },
    {
      name: "one of several machines, whose pods are unreachable",
      input: `Pods on elm are unreachable.\n\n${on("oak", "sysctl -n net.ipv4.ip_forward", "1")}${on("elm", "sysctl -n net.ipv4.ip_forward", "0")}`,
      nodes: ["elm"],
    },
    {
      name: "IPv6, with a warning of what the fix does to router advertisements",
      input:
        on("elm", "ip -br addr show cni0", "cni0 UP fd00:50:1::1/64") +
        on("elm", "sysctl net.ipv6.conf.all.forwarding", "net.ipv6.conf.all.forwarding = 0"),
      fix: ["accept_ra"],
    },
  ],
  leads: [
    { name: "prose alone", input: "Since the reboot, pods cannot reach the internet." },
    { name: "said to be off", input: "After the update `net.ipv4.ip_forward` gets reset to 0.\n" },
  ],
  latent: [
    { name: "a file will switch it off", input: NODES + ON + file("net.ipv4.ip_forward = 0") },
  ],
  quiet: [
    {
      name: "a machine of another kind differs",
      input: SERVICE_FAILS + ON + sysctl("lb2", "net.ipv4.ip_forward", 0),
    },
    {
      name: "two machines differ, and nothing fails",
      input: ON + sysctl("oak", "net.ipv4.ip_forward", 0),
    },
    {
      name: "a machine that is no node",
      input: ACROSS_NODES + NODES + sysctl("gateway", "net.ipv4.ip_forward", 0),
    },
    { name: "IPv6 without IPv6 pods", input: NODES + ON + NO_IPV6 },
    {
      name: "a setting with a similar name",
      input: NODES + sysctl("elm", "net.ipv4.ip_forward_use_pmtu", 0),
    },
    { name: "a comment", input: NODES + ON + file("#net.ipv4.ip_forward = 0") },
    {
      name: "a machine without pod devices, beside a node",
      input: `Pods are unreachable.\n\n${addresses("gate", ["eth0", "172.30.5.9/24"])}${on("gate", "sysctl -n net.ipv4.ip_forward", "0")}${addresses("elm", ["cni0", "10.50.1.1/24"])}`,
    },
  ],
});
