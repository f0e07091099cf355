import { ruleTable } from "../support/rule-table.ts";
import { proxyLog, WEB } from "./proxy-pastes.ts";

const failure = (time, error = "exit status 1") =>
  `${time} "Failed to execute iptables-restore" err="${error}"`;
const ofIpv6 = 'ip6tables-restore v1.8.9: unknown option \\"--xor-mark\\"';

ruleTable("proxy-sync-failing", {
  fires: [
    {
      name: "the most specific of several errors gives the fix",
      input: proxyLog(
        "00:01 Failed to execute iptables-restore: Extension MARK revision 0 not supported, missing kernel module?",
        '00:01 iptables-restore v1.8.9: unknown option "--xor-mark"',
      ),
      fix: ["another kernel build"],
    },

    {
      name: "it repeats",
      input: proxyLog(failure("00:00"), failure("00:30")),
      confidence: "confirmed",
    },
    {
      name: "it is said to repeat",
      input: `The log is full of these.\n${proxyLog(failure("00:00"))}`,
      confidence: "likely",
    },
    {
      name: "nftables",
      input: proxyLog(
        '00:00 "nftables sync failed" err="no such file"',
        '00:30 "nftables sync failed" err="no such file"',
      ),
    },
    {
      name: "no retry can get past it",
      input: proxyLog(failure("00:00", "unable to initialize table 'nat'")),
      fix: ["iptable_nat"],
    },
  ],
  leads: [{ name: "one failure", input: proxyLog(failure("00:00")) }],
  quiet: [
    {
      name: "the log goes on without it",
      input: proxyLog(failure("00:00"), failure("00:30"), "20:00 Adding new service port"),
    },
    {
      name: "kube-proxy was restarted",
      input: proxyLog(failure("00:00"), failure("00:30"), "00:40 Using iptables Proxier"),
    },
    {
      name: "only ip6tables fails in an IPv4 cluster",
      input: WEB + proxyLog(failure("00:00", ofIpv6), failure("00:30", ofIpv6)),
    },
  ],
});
