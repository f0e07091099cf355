// `ifconfig`, in the style of net-tools 2 and in that of older releases and BusyBox. It hides
// secondary addresses and, without -a, devices that are down, so it never lists everything.
//
//   eth0: flags=4163<UP,BROADCAST,RUNNING,MULTICAST>  mtu 1500
//           inet 10.0.0.2  netmask 255.255.255.0  broadcast 10.0.0.255
//   eth0      Link encap:Ethernet  HWaddr 52:54:00:DF:9C:7D
//             inet addr:10.0.0.2  Bcast:10.0.0.255  Mask:255.255.255.0
//             UP BROADCAST RUNNING MULTICAST  MTU:1500  Metric:1

import { oneOf } from "../../../base/patterns.ts";
import type { Draft } from "../../../model/facts/fact.ts";
import type { Link } from "../../../model/facts/host.ts";
import type { Located } from "../../../model/facts/source.ts";
import { type Prefix, parsePrefix } from "../../../net/prefix.ts";
import type { Format, LineParser, ParseContext } from "../../format.ts";
import { numberAfter, parseMac, wordAfter, wordsOf } from "../fields.ts";
import { readRecords } from "../records.ts";
import { applyCommonFlags, newLink } from "./link-lines.ts";

const HEADER = /^\s*(\S+): flags=\d+<([A-Z_,]*)>\s+mtu \d/;
const OLD_HEADER = /^\s*(\S+)\s+Link encap:/;
const OLD_FLAGS = /^\s*(?:[A-Z]+ +)+MTU:\d+\s+Metric/;
const ADDRESS = /^\s*inet6? (?:addr:|\S+\s+(?:netmask|prefixlen) )/;
const DETAIL = oneOf([
  /^\s*(?:ether|loop|tunnel|unspec|sit|infiniband|device) /, // ether 02:42:ac:11:00:02
  /^\s*(?:[RT]X (?:packets|errors|bytes)|collisions:|Interrupt:|Memory:)/, // RX packets 12
]);
/** The old style cuts names to fit its column. */
const OLD_NAME_WIDTH = 9;

function applyFlags(link: Draft<Link>, flags: readonly string[], mtu: number | undefined): void {
  applyCommonFlags(link, flags);
  link.carrier = flags.includes("RUNNING");
  link.mtu = mtu;
}

function parseAddress(text: string): Prefix | undefined {
  const words = wordsOf(text.replace("addr:", " ").replace("Mask:", "netmask "));
  const length = wordAfter(words, "netmask", "prefixlen");
  const address = words[1] ?? "";
  if (length === undefined) return address.includes("/") ? parsePrefix(address) : undefined;
  return parsePrefix(`${address}/${length}`);
}

function openIfconfig(context: ParseContext): LineParser {
  const { contiguous } = context.source.excerpt;
  const links: Draft<Link>[] = [];
  let current: Draft<Link> | undefined;

  function open(label: string, at: Located): Draft<Link> {
    // eth0:1 is a label on an address of eth0, and no device.
    const [name = "", alias] = label.split(":");
    current = newLink(at, name, context.intern);
    if (alias === undefined) links.push(current);
    return current;
  }

  function readHeader(text: string, at: Located): boolean {
    const words = wordsOf(text);
    const [, label, flags = ""] = HEADER.exec(text) ?? [];
    const oldLabel = OLD_HEADER.exec(text)?.[1];
    if (label) applyFlags(open(label, at), flags.split(","), numberAfter(words, "mtu"));
    if (oldLabel)
      open(restored(oldLabel), at).mac = context.intern(parseMac(wordAfter(words, "HWaddr")));
    return label !== undefined || oldLabel !== undefined;
  }

  return readRecords(context, "`ifconfig` output", {
    read(text, at) {
      if (readHeader(text, at)) return true;
      if (ADDRESS.test(text)) {
        const prefix = parseAddress(text);
        if (!prefix || !current) return false;
        context.emit({ kind: "address", ...at, ...prefix, device: current.name });
        return true;
      }
      const words = wordsOf(text.replace("MTU:", "mtu "));
      if (current && contiguous) {
        if (OLD_FLAGS.test(text)) applyFlags(current, words, numberAfter(words, "mtu"));
        if (words[0] === "ether") current.mac = context.intern(parseMac(words[1]));
      }
      return OLD_FLAGS.test(text) || DETAIL.test(text);
    },
    isWhole: (text) =>
      /(?:collisions \d+|\)|>|Scope:(?:Link|Host|Global)|0x\w+|(?:broadcast|destination) [\d.]{7,}|Metric:\d)$/.test(
        text.trimEnd().slice(-40),
      ),
    gap() {
      current = undefined;
    },
    finish() {
      for (const link of links) context.emit(link);
    },
  });
}

function restored(name: string): string {
  return name === "kube-ipvs0".slice(0, OLD_NAME_WIDTH) ? "kube-ipvs0" : name;
}

export const ifconfig: Format = {
  id: "ifconfig",
  printedBy: (command) => command[0] === "ifconfig" && command.length <= 2,
  starts: (line) => HEADER.test(line) || OLD_HEADER.test(line),
  continues: (line) =>
    [HEADER, OLD_HEADER, OLD_FLAGS, ADDRESS, DETAIL].some((shape) => shape.test(line)),
  open: openIfconfig,
};
