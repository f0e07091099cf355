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
      name: "a search for the module finds nothing",
      input: [
        "DNS lookups time out. We use flannel.",
        "",
        "root@elm:~# lsmod | grep br_netfilter",
        "root@elm:~# ip -br addr show cni0",
        "cni0   UP   10.244.1.1/24",
        "",
      ].join("\n"),
      confidence: "likely",
    },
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
    {
      name: "the bridge is shown by brctl, and the folder is missing",
      input:
        on(
          "elm",
          "ls /proc/sys/net/bridge",
          "ls: cannot access '/proc/sys/net/bridge': No such file or directory",
        ) +
        on(
          "elm",
          "brctl show",
          "bridge name\tbridge id\t\tSTP enabled\tinterfaces",
          "cni0\t\t8000.020000000001\tno\t\tveth01",
          "\t\t\t\t\t\t\tveth02",
        ),
      confidence: "confirmed",
    },
    {
      name: "off while Services fail, with no plugin named",
      input: `The Service times out.\n\n${on("elm", "sysctl net.bridge.bridge-nf-call-iptables", "net.bridge.bridge-nf-call-iptables = 0")}`,
      confidence: "likely",
    },
    {
      name: "k3s, whose default plugin has a bridge",
      input: `k3s. A pod cannot call itself.\n\n${on("elm", "sysctl net.bridge.bridge-nf-call-iptables", "net.bridge.bridge-nf-call-iptables = 0")}`,
    },
  ],
  leads: [
    { name: "a stray reply alone", input: reply("10.50.1.3#53") },
    { name: "said to be off", input: "On that node bridge-nf-call-iptables is set to 0.\n" },
  ],
  quiet: [
    {
      name: "a search finds the module",
      input: [
        "DNS lookups time out. We use flannel.",
        "",
        "root@elm:~# lsmod | grep br_netfilter",
        "br_netfilter  22256  0",
        "root@elm:~# ip -br addr show cni0",
        "cni0   UP   10.244.1.1/24",
        "",
      ].join("\n"),
    },
    {
      name: "a search for another module finds nothing",
      input: [
        "DNS lookups time out. We use flannel.",
        "",
        "root@elm:~# lsmod | grep ip_vs",
        "root@elm:~# ip -br addr show cni0",
        "cni0   UP   10.244.1.1/24",
        "",
      ].join("\n"),
    },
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
