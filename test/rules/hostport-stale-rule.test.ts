import { columns, getPods, ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";

const jump = (chain: string, protocol = "tcp", network = "cbr0") =>
  `-A CNI-HOSTPORT-DNAT -p ${protocol} -m comment --comment "dnat name: \\"${network}\\" id: \\"${chain}\\"" -m multiport --dports 8443 -j CNI-DN-${chain}`;
const dnat = (chain: string, target: string, protocol = "tcp") =>
  `-A CNI-DN-${chain} -p ${protocol} -m ${protocol} --dport 8443 -j DNAT --to-destination ${target}:443`;
const rules = (...lines: string[]) =>
  ran("sudo iptables -t nat -S | grep CNI", lines.join("\n"), "rack-1");
const both = [dnat("aaa", "10.60.1.80"), dnat("bbb", "10.60.1.52")];
const pods = getPods(["edge gate-x7k2p 10.60.1.80 rack-1"]);

ruleTable("hostport-stale-rule", {
  fires: [
    {
      name: "the old pod's chain comes first",
      input: pods + rules(...both, jump("bbb"), jump("aaa")),
      nodes: ["rack-1"],
      mentions: ["10.60.1.52", "edge/gate-x7k2p"],
      fix: ["-F CNI-DN-bbb"],
      confidence: "confirmed",
    },
    {
      name: "two rules and no pods",
      input: rules(...both, jump("bbb"), jump("aaa")),
      confidence: "likely",
      mentions: ["10.60.1.52"],
    },
    {
      name: "a lone rule for a pod that is gone",
      input: pods + rules(dnat("bbb", "10.60.1.52"), jump("bbb")),
      severity: "warning",
    },
    {
      name: "two jumps, and only the first one's chain",
      input: rules(dnat("bbb", "10.60.1.52"), jump("bbb"), jump("aaa")),
      mentions: ["10.60.1.52"],
      confidence: "likely",
    },
  ],
  leads: [
    { name: "two jumps for one port", input: rules(jump("bbb"), jump("aaa")) },
    { name: "prose", input: "Since the rollout the hostPort no longer answers on two nodes." },
  ],
  quiet: [
    {
      name: "the leftover is behind the live rule",
      input: pods + rules(...both, jump("aaa"), jump("bbb")),
    },
    {
      name: "TCP and UDP",
      input: rules(
        dnat("aaa", "10.60.1.80"),
        dnat("bbb", "10.60.1.52", "udp"),
        jump("aaa"),
        jump("bbb", "udp"),
      ),
    },
    {
      name: "a podman container",
      input: pods + rules(dnat("bbb", "10.88.0.5"), jump("bbb", "tcp", "podman")),
    },
    {
      name: "pods listed without addresses",
      input:
        ran(
          "kubectl get pods -A",
          columns("NAMESPACE NAME READY STATUS RESTARTS AGE", "edge gate-x7k2p 1/1 Running 0 3h"),
        ) + rules(dnat("bbb", "10.60.1.52"), jump("bbb")),
    },
  ],
});
