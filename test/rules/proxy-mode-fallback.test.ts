import { ruleTable } from "../support/rule-table.ts";
import { IPVS, proxyConfig, proxyLog, runningMode, TWO_NODES } from "./proxy-pastes.ts";

const complaint =
  "00:00 can't use the IPVS proxier: IPVS proxier will not be used because the following required kernel modules are not loaded: [ip_vs_rr]";
const using = (mode) => `00:01 Using ${mode} Proxier.`;

ruleTable("proxy-mode-fallback", {
  fires: [
    {
      name: "it exits, and its release is not shown",
      input: proxyLog(
        `00:01 "Error running ProxyServer" err="can't use the IPVS proxier: error getting ipset version"`,
      ),
      severity: "critical",
    },
    {
      name: "modules are missing",
      input: proxyLog(complaint, using("iptables")),
      confidence: "confirmed",
      fix: ["modprobe"],
    },
    { name: "it exits", input: TWO_NODES + proxyLog(complaint), severity: "critical" },
    {
      name: "the mode is misspelt",
      input: proxyLog('00:00 Flag proxy-mode="IPVS" unknown, assuming iptables proxy'),
      fix: ["mode: ipvs"],
    },
    { name: "it was not restarted", input: IPVS + runningMode("elm", "iptables"), nodes: ["elm"] },
  ],
  leads: [
    { name: "only the story is told", input: "I set ipvs, but kube-proxy still uses iptables." },
  ],
  quiet: [
    {
      name: "the other mode is only advised",
      input: `${proxyLog("00:01 Using iptables Proxier.")}\nThe file should look like this:\n\n\`\`\`yaml\nkind: KubeProxyConfiguration\nmode: ipvs\n\`\`\`\n`,
    },
    {
      name: "a post of a week later shows the new mode running",
      input: `ana commented on Feb 2, 2020\n\n${runningMode("oak", "iptables")}\nana commented on Feb 9, 2020\n\n${IPVS}${proxyLog('00:01 "Using ipvs Proxier"')}`,
    },

    {
      name: "the mode was asked for before the setting was edited",
      input: `${runningMode("oak", "iptables")}\nThen I edited the ConfigMap and rebooted.\n\n${IPVS}`,
    },

    {
      name: "a later start succeeded",
      input: proxyLog(complaint, using("iptables"), using("ipvs")),
    },
    {
      name: "IPVS was never asked for",
      input: proxyConfig("mode: iptables") + proxyLog(complaint, using("iptables")),
    },
    {
      name: "a harmless module message",
      input:
        IPVS + proxyLog("00:00 Failed to load kernel module ip_vs with modprobe", using("ipvs")),
    },
  ],
});
