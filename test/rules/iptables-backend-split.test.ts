import { ruleTable } from "../support/rule-table.ts";
import { ACROSS_NODES, on } from "./network-samples.ts";

const dump = (program, policy, ...chains) =>
  on(
    "elm",
    `${program}-save -t filter`,
    "*filter",
    ":INPUT ACCEPT [0:0]",
    `:FORWARD ${policy} [0:0]`,
    ":OUTPUT ACCEPT [0:0]",
    ...chains.map((chain) => `:${chain} - [0:0]`),
    ...chains.map((chain) => `-A FORWARD -j ${chain}`),
    "COMMIT",
  );
const PROXY = dump("iptables-nft", "ACCEPT", "KUBE-FORWARD");
const WARNED = `${dump("iptables", "ACCEPT", "KUBE-FORWARD")}# Warning: iptables-legacy tables present, use iptables-legacy-save to see them\n`;

ruleTable("iptables-backend-split", {
  fires: [
    {
      name: "each program's rules are counted",
      input: [
        "root@elm:~# iptables-legacy-save | grep -c cali-",
        "412",
        "root@elm:~# iptables-nft-save | grep -c KUBE-",
        "187",
        "",
      ].join("\n"),
      mentions: ["Calico"],
    },
    {
      name: "Docker drops in the other backend",
      input: PROXY + dump("iptables-legacy", "DROP", "DOCKER-USER"),
      nodes: ["elm"],
      severity: "critical",
      fix: ["iptables-legacy -P FORWARD ACCEPT"],
    },
    {
      name: "Calico and kube-proxy disagree",
      input: PROXY + dump("iptables-legacy", "ACCEPT", "cali-FORWARD"),
      mentions: ["Calico"],
      fix: ["NFT"],
    },
    {
      name: "kube-proxy's rules are in both",
      input: PROXY + dump("iptables-legacy", "ACCEPT", "KUBE-FORWARD"),
      severity: "warning",
    },
  ],
  leads: [
    { name: "the warning and a symptom", input: ACROSS_NODES + WARNED },
    {
      name: "lines counted in both backends",
      input: `The Service times out.\n\n${on("elm", "iptables-legacy-save | wc -l", "318")}${on("elm", "iptables-nft-save | wc -l", "96")}`,
    },
  ],
  quiet: [
    {
      name: "only the kubelet's few are counted in the other",
      input: [
        "root@elm:~# iptables-legacy-save | grep -c KUBE-",
        "9",
        "root@elm:~# iptables-nft-save | grep -c KUBE-",
        "187",
        "",
      ].join("\n"),
    },
    { name: "the warning alone", input: WARNED },
    { name: "empty legacy tables", input: PROXY + dump("iptables-legacy", "ACCEPT") },
    {
      name: "Docker drops nothing",
      input: PROXY + dump("iptables-legacy", "ACCEPT", "DOCKER-USER"),
    },
    {
      name: "one backend under two names",
      input: PROXY + dump("iptables", "ACCEPT", "KUBE-FORWARD"),
    },
  ],
});
