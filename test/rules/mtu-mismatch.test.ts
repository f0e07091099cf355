import { ruleTable } from "../support/rule-table.ts";
import { addresses, kubectl, links, NODES, on } from "./network-samples.ts";

const flannel = (host, card, tunnel) =>
  links(host, ["eth0", card], ["flannel.1", tunnel], ["cni0", tunnel]);
const POD = "cali0123456789a@if3";

ruleTable("mtu-mismatch", {
  fires: [
    {
      name: "shown by cat in sysfs",
      input: [
        "root@elm:~# cat /sys/class/net/eth0/mtu",
        "1400",
        "root@elm:~# cat /sys/class/net/flannel.1/mtu",
        "1450",
        "",
      ].join("\n"),
      mentions: ["1350"],
    },
    {
      name: "shown by grep in sysfs",
      input: [
        "root@elm:~# grep . /sys/class/net/*/mtu",
        "/sys/class/net/eth0/mtu:1400",
        "/sys/class/net/flannel.1/mtu:1450",
        "",
      ].join("\n"),
      mentions: ["1350"],
    },
    {
      name: "shown by netstat",
      input: [
        "root@elm:~# netstat -i",
        "Kernel Interface table",
        "Iface      MTU RX-OK RX-ERR RX-DRP RX-OVR TX-OK TX-ERR TX-DRP TX-OVR Flg",
        "eth0      1400  9120      0      0 0       8811      0      0      0 BMRU",
        "flannel.1 1450   401      0      0 0        398      0     12      0 BMRU",
        "",
      ].join("\n"),
      mentions: ["1350"],
    },
    {
      name: "the peers are behind the smaller of two cards",
      input: [
        "root@elm:~# ip link | grep mtu",
        "2: eth0: <BROADCAST,UP,LOWER_UP> mtu 1500 state UP",
        "3: eth1: <BROADCAST,UP,LOWER_UP> mtu 1450 state UP",
        "6: tunl0@NONE: <NOARP,UP,LOWER_UP> mtu 1480 state UNKNOWN",
        "root@elm:~# ip route | grep via",
        "default via 192.0.2.1 dev eth0",
        "10.10.0.0/16 via 10.10.0.1 dev eth1",
        "192.168.44.64/26 via 10.10.0.3 dev tunl0 proto bird onlink",
        "",
      ].join("\n"),
      mentions: ["eth1", "1430"],
    },
    {
      name: "no room for VXLAN",
      input: flannel("elm", 1400, 1450),
      nodes: ["elm"],
      mentions: ["1350"],
      fix: ["ip link delete flannel.1"],
    },
    {
      name: "pods above the IPIP tunnel",
      input: links("elm", ["eth0", 1500], ["tunl0@NONE", 1480], [POD, 1500]),
      fix: ["veth_mtu", "1480"],
    },
    {
      name: "native routing over a smaller card",
      input: links("elm", ["eth0", 1460], [POD, 1500]),
      mentions: ["1460"],
    },
    {
      name: "VXLAN over a VPN",
      input:
        NODES +
        links("elm", ["eth0", 1500], ["wg0", 1420], ["flannel.1", 1450]) +
        addresses("elm", ["wg0", "172.30.5.2/24"]),
      mentions: ["wg0"],
    },
    {
      name: "seen from inside a pod",
      input:
        links("elm", ["eth0", 1450], ["vxlan.calico", 1400]) +
        kubectl(
          "exec web -- ip link show eth0",
          "3: eth0@if9: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc noqueue state UP",
          "    link/ether 02:00:00:00:00:77 brd ff:ff:ff:ff:ff:ff",
        ),
    },
    {
      name: "nodes that differ",
      input: flannel("elm", 9000, 8950) + flannel("birch", 1500, 1450),
      severity: "warning",
    },
    {
      name: "Cilium's WireGuard device sized for another card",
      input: links("elm", ["eth0", 1450], ["cilium_wg0", 1405], ["lxc0123456789ab@if3", 1450]),
      confidence: "confirmed",
    },
    {
      name: "Cilium's pods above WireGuard while large packets are lost",
      input: `Large packets are lost.\n\n${links("elm", ["eth0", 1500], ["cilium_wg0", 1405], ["lxc0123456789ab@if3", 1500])}`,
      confidence: "likely",
    },
    {
      name: "flannel sized two nodes differently",
      input: `Uploads stall.\n\n${on("elm", "cat /run/flannel/subnet.env", "FLANNEL_NETWORK=10.50.0.0/16", "FLANNEL_MTU=8950")}${on("oak", "cat /run/flannel/subnet.env", "FLANNEL_NETWORK=10.50.0.0/16", "FLANNEL_MTU=1450")}`,
      nodes: ["elm", "oak"],
    },
    {
      name: "the operator's MTU leaves no room for VXLAN",
      input: `apiVersion: operator.tigera.io/v1\nkind: Installation\nspec:\n  calicoNetwork:\n    mtu: 1450\n    ipPools:\n    - encapsulation: VXLAN\n\n${links("elm", ["eth0", 1460]).replace("ip link", "ip link | grep mtu")}`,
      mentions: ["1410"],
    },
    {
      name: "the tunnel's card, named on a line that grep kept",
      input: on(
        "elm",
        "ip -d link | grep -E 'mtu|vxlan'",
        "2: eth0: <BROADCAST,UP,LOWER_UP> mtu 1500 qdisc mq state UP group default",
        "3: wg0: <NOARP,UP,LOWER_UP> mtu 1420 qdisc noqueue state UNKNOWN group default",
        "4: flannel.1: <BROADCAST,UP,LOWER_UP> mtu 1450 qdisc noqueue state UNKNOWN group default",
        "    vxlan id 1 local 172.30.5.2 dev wg0 srcport 0 0 dstport 8472 nolearning",
      ),
      mentions: ["1370"],
    },
    {
      name: "ifconfig inside a pod",
      input:
        links("elm", ["eth0", 1450]) +
        kubectl(
          "exec web -- ifconfig eth0",
          "eth0      Link encap:Ethernet  HWaddr 02:00:00:00:00:77",
          "          inet addr:10.50.1.4  Bcast:0.0.0.0  Mask:255.255.255.255",
          "          UP BROADCAST RUNNING MULTICAST  MTU:1500  Metric:1",
        ),
    },
  ],
  leads: [{ name: "prose alone", input: "Small requests are fine, but large responses hang." }],
  quiet: [
    {
      name: "Calico's routes bypass tunl0",
      input:
        links("elm", ["eth0", 1500], ["tunl0@NONE", 1480], [POD, 1500]) +
        on("elm", "ip route | grep bird", "10.244.59.0/26 via 10.0.0.10 dev eth0 proto bird"),
    },
    { name: "an exact fit", input: flannel("elm", 1500, 1450) },
    { name: "native routing", input: links("elm", ["eth0", 1500], [POD, 1500]) },
    {
      name: "Docker's bridge and a second card",
      input: links(
        "elm",
        ["eth0", 1450],
        ["eth1", 1300],
        ["docker0", 1500],
        ["veth1a2b3c@if2", 1500, "master docker0 "],
        ["flannel.1", 1400],
        ["cni0", 1400],
      ),
    },
    {
      name: "an idle tunl0",
      input:
        links("elm", ["eth0", 1500], ["tunl0@NONE", 1480], [POD, 1500]) +
        on("elm", "ip route", "10.50.7.0/26 via 172.30.5.1 dev eth0 proto bird"),
    },
    {
      name: "Cilium",
      input: links("elm", ["eth0", 1500], ["cilium_vxlan", 1500], ["lxc0123456789ab@if7", 1500]),
    },
    {
      name: "Cilium with WireGuard, as it sets itself up",
      input: links("elm", ["eth0", 1500], ["cilium_wg0", 1420], ["lxc0123456789ab@if3", 1500]),
    },
  ],
});
