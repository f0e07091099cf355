import { ruleTable } from "../support/rule-table.ts";
import { on } from "./network-samples.ts";

const offload = (state, device = "flannel.1") =>
  on(
    "elm",
    `ethtool -k ${device}`,
    `Features for ${device}:`,
    `tx-checksumming: ${state}`,
    `\ttx-checksum-ip-generic: ${state}`,
  );
const logged = (port) =>
  on(
    "oak",
    "dmesg",
    `[  912.100000] UDP: bad checksum. From 172.30.5.2:40112 to 172.30.5.1:${port} ulen 82`,
  );

ruleTable("vxlan-checksum-offload", {
  fires: [
    {
      name: "the receiver's log and the offload",
      input: offload("on") + logged(8472),
      nodes: ["elm"],
      confidence: "confirmed",
      fix: ["ethtool -K flannel.1 tx-checksum-ip-generic off"],
    },
    {
      name: "the log alone, on Calico's port",
      input: logged(4789),
      confidence: "likely",
      mentions: ["vxlan.calico"],
    },
    {
      name: "the typical delay",
      input: `curl to the cluster IP takes 63 seconds.\n\n${offload("on")}`,
      confidence: "likely",
    },
    {
      name: "the delay as `time` prints it",
      input:
        on("elm", "time curl -s 10.96.0.7", "real\t1m3.142s") +
        on("elm", "ethtool -k flannel.1 | grep ip-generic", "\ttx-checksum-ip-generic: on"),
      confidence: "likely",
    },
  ],
  leads: [
    {
      name: "the offload and a symptom with many causes",
      input: `The pod IP works but the service IP times out.\n\n${offload("on")}`,
    },
  ],
  quiet: [
    { name: "the offload alone", input: offload("on") },
    { name: "switched off since", input: logged(8472) + offload("off") },
    { name: "other UDP traffic", input: offload("on") + logged(5060) },
  ],
});
