import { ruleTable } from "../support/rule-table.ts";
import { IPVS, proxyConfig, run, services } from "./proxy-pastes.ts";

const pool = (protocol) =>
  run(
    "desk",
    "kubectl -n metallb-system get cm config -o yaml",
    `apiVersion: v1
kind: ConfigMap
metadata:
  name: config
  namespace: metallb-system
data:
  config: |
    address-pools:
    - name: lan
      protocol: ${protocol}
      addresses: [10.5.0.48/28]`,
  );
const arpIgnore = (value) =>
  run("elm", "sysctl net.ipv4.conf.all.arp_ignore", `net.ipv4.conf.all.arp_ignore = ${value}`);
const arping = run(
  "gate",
  "arping -c1 10.5.0.50",
  `ARPING 10.5.0.50 from 10.5.0.9 eth0
Unicast reply from 10.5.0.50 [52:54:00:00:00:01]  0.7ms
Unicast reply from 10.5.0.50 [52:54:00:00:00:02]  0.8ms`,
);

ruleTable("ipvs-strict-arp-off", {
  fires: [
    {
      name: "Kubespray's variables alone show it",
      input: "kube_proxy_strict_arp: false\nmetallb_enabled: true\nmetallb_protocol: layer2\n",
    },
    {
      name: "the speaker's JSON log names the protocol",
      input:
        IPVS +
        run(
          "desk",
          "kubectl -n metallb-system logs speaker-x7k2p",
          '{"level":"info","msg":"service has IP, announcing","protocol":"layer2"}',
        ),
    },

    {
      name: "the setting is absent",
      input: pool("layer2") + IPVS,
      confidence: "likely",
      fix: ["strictARP: true"],
    },
    {
      name: "layer 2 is only stated",
      input: `We have MetalLB in L2 mode.\n${IPVS}`,
      confidence: "likely",
    },
    {
      name: "the kernel shows it",
      input: pool("layer2") + IPVS + arpIgnore(0),
      nodes: ["elm"],
      confidence: "confirmed",
    },
    {
      name: "several machines answer",
      input: IPVS + services("web LoadBalancer 10.96.7.7 10.5.0.50 80:30080/TCP") + arping,
      mentions: ["10.5.0.50"],
    },
  ],
  leads: [
    {
      name: "only the story is told",
      input: "We run MetalLB with IPVS mode, and connections are reset every few minutes.",
    },
  ],
  quiet: [
    { name: "BGP", input: pool("bgp") + IPVS },
    { name: "iptables mode", input: pool("layer2") + proxyConfig("mode: iptables") },
    {
      name: "strictARP is on",
      input: pool("layer2") + proxyConfig("mode: ipvs\nipvs:\n  strictARP: true"),
    },
    { name: "the sysctl is set by other means", input: pool("layer2") + IPVS + arpIgnore(1) },
  ],
});
