import { ruleTable } from "../support/rule-table.ts";
import { API_SERVICE, ipvsadm, natTable, proxyLog, runningMode } from "./proxy-pastes.ts";

const nat = natTable("elm", "10.244.1.5:8080");

ruleTable("proxy-mode-leftovers", {
  fires: [
    {
      name: "the mode was set back, and a pod's log shows it",
      input: `I set the mode back to iptables.\n\n${proxyLog("00:01 Using iptables Proxier.")}${ipvsadm("elm", API_SERVICE)}`,
      nodes: ["elm"],
    },
    {
      name: "the mode was changed, and another node's log shows the new one",
      input: `We switched to ipvs on Monday.\n\n${proxyLog('00:01 "Using ipvs Proxier"')}${natTable("oak", "10.244.1.5:8080")}`,
      nodes: ["oak"],
    },

    {
      name: "iptables chains under IPVS",
      input: runningMode("elm", "ipvs") + nat,
      nodes: ["elm"],
      confidence: "confirmed",
    },
    {
      name: "virtual servers under iptables",
      input: runningMode("elm", "iptables") + ipvsadm("elm", API_SERVICE),
      mentions: ["left from IPVS"],
    },
    {
      name: "two modes, and no word of which runs",
      input: nat + ipvsadm("elm", API_SERVICE),
      confidence: "likely",
    },
  ],
  leads: [
    {
      name: "only the story is told",
      input: "We switched from iptables to ipvs yesterday. Some Services time out.",
    },
  ],
  quiet: [
    {
      name: "the old rules were shown before the reboot",
      input: `${nat}\nNow, after the switch and a reboot:\n\n${runningMode("elm", "ipvs")}${ipvsadm("elm", API_SERVICE)}`,
    },
    { name: "one mode", input: runningMode("elm", "iptables") + nat },
    {
      name: "keepalived's virtual server under iptables",
      input: nat + ipvsadm("elm", { "10.5.0.50:5432": ["10.5.0.7:5432"] }),
    },
  ],
});
