import { ruleTable } from "../support/rule-table.ts";
import {
  API_SERVICE,
  IPVS,
  ipvsadm,
  proxyConfig,
  proxyLog,
  run,
  TWO_NODES,
} from "./proxy-pastes.ts";

const keepalived = (host) =>
  run(
    host,
    "cat /etc/keepalived/keepalived.conf",
    "virtual_server 10.5.0.50 5432 {\n  real_server 10.5.0.7 5432 {\n  }\n}",
  );
const created = (minute) =>
  `time="2024-03-10T08:${minute}:00Z" level=info msg="Created Load-Balancer services on [10.5.0.50:6443]"`;
const kubeVipLog = (...lines) =>
  run("oak", "kubectl -n kube-system logs kube-vip-oak", lines.join("\n"));
const restart = 'time="2024-03-10T08:01:30Z" level=info msg="Starting IPVS LoadBalancer"';

ruleTable("ipvs-foreign-service-removed", {
  fires: [
    {
      name: "kube-proxy deletes its real servers",
      input: keepalived("oak") + proxyLog("00:01 Deleting rs: 10.5.0.50:5432/TCP/10.5.0.7:5432"),
      confidence: "confirmed",
    },
    {
      name: "kube-proxy deletes one server at every sync",
      input: proxyLog(
        ...["00:01", "00:31"].map(
          (time) => `${time} "Delete service" virtualServer="10.5.0.100:6443/TCP"`,
        ),
      ),
      mentions: ["10.5.0.100:6443"],
    },
    {
      name: "a direct-routing server is there, and then gone",
      input:
        ipvsadm("oak", { "10.5.0.100:80": ["10.5.0.9:80"], ...API_SERVICE }).replace(
          "Masq",
          "Route",
        ) + ipvsadm("oak", API_SERVICE),
      mentions: ["10.5.0.100:80"],
      fix: ["excluded already"],
    },
    {
      name: "kube-vip's manifest was made with --enableLoadBalancer",
      input:
        run("oak", "kube-vip manifest pod --address 10.5.0.100 --enableLoadBalancer", "") + IPVS,
      mentions: ["10.5.0.100:6443"],
    },

    {
      name: "keepalived's server is not in the kernel",
      input: keepalived("oak") + ipvsadm("oak", API_SERVICE),
      nodes: ["oak"],
      confidence: "confirmed",
      fix: ["10.5.0.50/32"],
    },
    {
      name: "the exclusion misses the address",
      input:
        TWO_NODES +
        keepalived("oak") +
        proxyConfig("mode: ipvs\nipvs:\n  excludeCIDRs: [10.5.0.0/28]"),
      mentions: ["10.5.0.0/28"],
      fix: ["10.5.0.0/28", "10.5.0.50/32"],
    },
    {
      name: "kube-vip creates it again and again",
      input: kubeVipLog(created("01"), created("02")),
      mentions: ["10.5.0.50"],
    },
    {
      name: "one added by hand is gone",
      input: run("oak", "ipvsadm -A -t 10.5.0.50:80 -s rr", "") + ipvsadm("oak", API_SERVICE),
      mentions: ["10.5.0.50:80"],
    },
  ],
  leads: [
    {
      name: "only the story is told",
      input: "Our own virtual server disappears from the nodes after half a minute.",
    },
  ],
  quiet: [
    {
      name: "a deleted Service's TCP and UDP servers go together",
      input: proxyLog(
        ...["TCP", "UDP"].map(
          (kind) => `00:01 "Delete service" virtualServer="10.96.7.7:53/${kind}"`,
        ),
      ),
    },
    {
      name: "a masquerading server is there, and then gone",
      input:
        ipvsadm("oak", { "10.96.7.7:80": ["10.244.1.5:80"], ...API_SERVICE }) +
        ipvsadm("oak", API_SERVICE),
    },

    {
      name: "the exclusion covers it",
      input:
        TWO_NODES +
        keepalived("oak") +
        proxyConfig("mode: ipvs\nipvs:\n  excludeCIDRs: [10.5.0.48/28]"),
    },
    {
      name: "kube-vip restarted in between",
      input: kubeVipLog(created("01"), restart, created("02")),
    },
    { name: "keepalived runs outside the cluster", input: TWO_NODES + IPVS + keepalived("gate") },
    { name: "iptables mode", input: TWO_NODES + keepalived("oak") + proxyConfig("mode: iptables") },
  ],
});
