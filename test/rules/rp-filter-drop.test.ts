import { ruleTable } from "../support/rule-table.ts";
import { ACROSS_NODES, addresses, NODES, on, routesOfElm } from "./network-samples.ts";

const filter = (all, own) =>
  on(
    "elm",
    "sysctl -a | grep rp_filter",
    `net.ipv4.conf.all.rp_filter = ${all}`,
    `net.ipv4.conf.eth1.rp_filter = ${own}`,
  );
const martian = (to, from) =>
  on("elm", "dmesg", `[  912.100000] IPv4: martian source ${to} from ${from}, on dev eth1`);
const ELM =
  NODES +
  routesOfElm(
    "10.50.0.0/24 via 172.30.5.1 dev eth0",
    "172.30.6.0/24 dev eth1 proto kernel scope link src 172.30.6.2",
  ) +
  addresses("elm", ["eth0", "172.30.5.2/24"], ["eth1", "172.30.6.2/24"], ["cni0", "10.50.1.1/24"]);
const oakVia = (hop) => on("oak", "ip route", `10.50.1.0/24 via ${hop}`);
const ASYMMETRIC = ELM + oakVia("172.30.6.2 dev eth1");

ruleTable("rp-filter-drop", {
  fires: [
    {
      name: "two nodes route over different cards",
      input: ASYMMETRIC + filter(0, 1),
      nodes: ["elm"],
      mentions: ["eth1", "eth0"],
      fix: ["net.ipv4.conf.eth1.rp_filter=2"],
    },
    { name: "strict through `all`", input: ASYMMETRIC + filter(1, 0) },
    {
      name: "a martian from a pod",
      input: NODES + filter(1, 1) + martian("10.50.1.4", "10.50.0.9"),
    },
    {
      name: "the kernel's own answer",
      input:
        NODES +
        on(
          "elm",
          "ip route get 10.50.1.4 from 10.50.0.9 iif eth1",
          "RTNETLINK answers: Invalid cross-device link",
        ),
    },
    {
      name: "a rising counter in strict mode",
      input:
        ACROSS_NODES +
        on("elm", "sysctl net.ipv4.conf.all.rp_filter", "net.ipv4.conf.all.rp_filter = 1") +
        on("elm", "nstat -az | grep Reverse", "TcpExtIPReversePathFilter   4100   0.0") +
        on("elm", "nstat -az | grep Reverse", "TcpExtIPReversePathFilter   4160   0.0"),
      confidence: "likely",
      mentions: ["rising"],
    },
  ],
  leads: [{ name: "a martian, and no sysctls", input: NODES + martian("10.50.1.4", "10.50.0.9") }],
  quiet: [
    { name: "strict and symmetric", input: ELM + oakVia("172.30.5.2 dev eth0") + filter(1, 1) },
    { name: "loose on the device", input: ASYMMETRIC + filter(1, 2) },
    {
      name: "a stray broadcast",
      input: ACROSS_NODES + NODES + filter(1, 1) + martian("255.255.255.255", "192.168.9.9"),
    },
    {
      name: "the route back is missing, which is the fault",
      input:
        NODES +
        routesOfElm("10.50.9.0/24 via 10.50.9.0 dev flannel.1 onlink") +
        filter(1, 1) +
        martian("10.50.1.4", "10.50.0.9"),
    },
    {
      name: "a few stray packets were counted",
      input:
        ACROSS_NODES +
        on("elm", "sysctl net.ipv4.conf.all.rp_filter", "net.ipv4.conf.all.rp_filter = 1") +
        on("elm", "nstat -az | grep Reverse", "TcpExtIPReversePathFilter   3   0.0"),
    },
    {
      name: "a counter that stands still",
      input:
        ACROSS_NODES +
        on("elm", "sysctl net.ipv4.conf.all.rp_filter", "net.ipv4.conf.all.rp_filter = 1") +
        on("elm", "nstat -az | grep Reverse", "TcpExtIPReversePathFilter   4100   0.0") +
        on("elm", "nstat -az | grep Reverse", "TcpExtIPReversePathFilter   4100   0.0"),
    },
  ],
});
