import { ruleTable } from "../support/rule-table.ts";
import { on, routesOfElm } from "./network-samples.ts";

const KEY = "net.bridge.bridge-nf-call-iptables";
const setting = (value) => on("elm", `sysctl ${KEY}`, `${KEY} = ${value}`);
const reply = (from) => `;; reply from unexpected source: ${from}, expected 10.51.0.10#53\n`;
const MODULES = on(
  "elm",
  "lsmod",
  "Module                  Size  Used by",
  "bridge                307200  0",
  "overlay               151552  12",
);

ruleTable("bridge-netfilter-off", {
  fires: [
    {
      name: "0 with pods on a bridge",
      input: routesOfElm() + setting(0),
      nodes: ["elm"],
      confidence: "confirmed",
    },
    {
      name: "no such key",
      input:
        routesOfElm() +
        on(
          "elm",
          `sysctl ${KEY}`,
          "sysctl: cannot stat /proc/sys/net/bridge/bridge-nf-call-iptables: No such file or directory",
        ),
      fix: ["modprobe br_netfilter"],
    },
    {
      name: "no module, and a stray reply",
      input: reply("10.50.1.3#53") + routesOfElm() + MODULES,
      confidence: "likely",
    },
    {
      name: "flannel's complaint",
      input:
        "E0303 10:00:01.000000       1 main.go:266] Failed to check br_netfilter: stat /proc/sys/net/bridge/bridge-nf-call-iptables: no such file or directory\n",
    },
  ],
  leads: [{ name: "a stray reply alone", input: reply("10.50.1.3#53") }],
  quiet: [
    { name: "it is on", input: reply("10.50.1.3#53") + routesOfElm() + setting(1) },
    {
      name: "Calico, beside an old bridge",
      input: routesOfElm("10.50.7.3 dev cali0123456789a scope link") + setting(0),
    },
    { name: "the module may be built in", input: routesOfElm() + MODULES },
    {
      name: "the userspace proxy's reply",
      input: `Pods on the same node fail.\n${reply("172.30.5.2#41873")}`,
    },
  ],
});
