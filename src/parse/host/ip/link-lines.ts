// The lines of `ip addr` and `ip link` that describe the device:
//
//   5: flannel.1: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1450 qdisc noqueue state UNKNOWN
//       link/ether b6:1c:e2:a3:37:bc brd ff:ff:ff:ff:ff:ff
//       vxlan id 1 local 10.0.0.2 dev eth0 srcport 0 0 dstport 8472 nolearning

import type { Draft } from "../../../model/facts/fact.ts";
import type { Link, Tunnel } from "../../../model/facts/host.ts";
import type { Located } from "../../../model/facts/source.ts";
import type { Intern } from "../../format.ts";
import { ipAfter, numberAfter, parseMac, wordAfter } from "../fields.ts";

const TUNNEL_TYPES = new Set(
  "vxlan geneve ipip sit gre gretap ip6gre ip6gretap ip6tnl erspan vti vti6".split(" "),
);
const OTHER_TYPES = new Set(
  `bridge veth dummy wireguard tun bond team vlan macvlan macvtap ipvlan ipvtap vrf openvswitch
   netkit ifb nlmon xfrm macsec ipoib can vcan`.split(/\s+/),
);
/** Lines that say nothing that the model holds: lifetimes, statistics, other names. */
const UNUSED_DETAIL =
  /^(?:valid_lft|altname|alias|RX:?|TX:?|vf|prog\/xdp\w*|addrgenmode|numtxqueues|promiscuity|\w+_slave|[\d.]+[kKMGT]?)$/;

export function newLink(at: Located, label: string, intern: Intern): Draft<Link> {
  const [name = "", parent] = label.split("@");
  const link: Draft<Link> = { kind: "link", ...at, name: intern(name) };
  if (parent && parent !== "NONE") link.parent = intern(parent);
  return link;
}

/** The flags that ip and ifconfig spell alike. */
export function applyCommonFlags(link: Draft<Link>, flags: readonly string[]): void {
  link.up = flags.includes("UP");
  link.noArp = flags.includes("NOARP");
  link.pointToPoint = flags.includes("POINTOPOINT");
  if (flags.includes("PROMISC")) link.promiscuous = true;
}

/** Reads `<BROADCAST,UP> mtu 1500 master cni0`. */
export function applyFlags(link: Draft<Link>, words: readonly string[], intern: Intern): void {
  const flags = (words.find((word) => word.startsWith("<")) ?? "").slice(1, -1).split(",");
  applyCommonFlags(link, flags);
  link.carrier = flags.includes("LOWER_UP") && !flags.includes("NO-CARRIER");
  link.mtu = numberAfter(words, "mtu");
  link.master = intern(wordAfter(words, "master"));
}

export function isDetail(first: string): boolean {
  if (first.startsWith("link/") || UNUSED_DETAIL.test(first)) return true;
  return TUNNEL_TYPES.has(first) || OTHER_TYPES.has(first);
}

export function applyDetail(link: Draft<Link>, words: readonly string[], intern: Intern): void {
  const [first = ""] = words;
  if (first === "link/ether") link.mac = intern(parseMac(words[1]));
  const promiscuity = numberAfter(words, "promiscuity");
  if (promiscuity !== undefined) link.promiscuous = promiscuity > 0;
  if (first === "link/ipip") link.type = "ipip";
  if (first === "bridge_slave" && words.includes("hairpin")) {
    link.hairpin = wordAfter(words, "hairpin") === "on";
  }
  if (TUNNEL_TYPES.has(first) || OTHER_TYPES.has(first)) link.type = intern(first);
  if (TUNNEL_TYPES.has(first)) link.tunnel = readTunnel(words, intern);
  if (first === "bridge" && words.includes("nf_call_ip6tables")) {
    link.callsNetfilter = {
      4: wordAfter(words, "nf_call_iptables") === "1",
      6: wordAfter(words, "nf_call_ip6tables") === "1",
    };
  }
}

function readTunnel(words: readonly string[], intern: Intern): Tunnel {
  return {
    local: ipAfter(words, "local"),
    remote: ipAfter(words, "remote"),
    device: intern(wordAfter(words, "dev")),
    port: numberAfter(words, "dstport"),
    vni: numberAfter(words, "id"),
    external: words.includes("external"),
  };
}
