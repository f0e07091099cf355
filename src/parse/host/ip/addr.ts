// `ip addr` and `ip link`, with -d, -s, -o, -br, -j, -4 or -6, from iproute2 or BusyBox.
//
//   2: eth0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc mq state UP
//       inet 10.0.0.2/24 brd 10.0.0.255 scope global eth0
//   2: eth0    inet 10.0.0.2/24 scope global eth0\       valid_lft forever      (-o)
//   eth0             UP             10.0.0.2/24 fe80::1/64                       (-br)

import { oneOf } from "../../../base/patterns.ts";
import type { Draft } from "../../../model/facts/fact.ts";
import type { Link } from "../../../model/facts/host.ts";
import type { Located } from "../../../model/facts/source.ts";
import { type Family, familyOf } from "../../../net/ip.ts";
import { parsePrefix } from "../../../net/prefix.ts";
import type { ParseContext } from "../../format.ts";
import { parseMac, wordAfter, wordsOf } from "../fields.ts";
import { withJson } from "../json.ts";
import { emitListing, type RecordReader, readRecords } from "../records.ts";
import { respellLink } from "./addr-json.ts";
import { onlyDevice, parseIpCommand, showsIpObject } from "./command.ts";
import { applyDetail, applyFlags, isDetail, newLink } from "./link-lines.ts";

const HEADER = /^\s*(?:\d+: )?[^\s:]+: <[A-Z_,-]*> mtu /;
const ONE_LINE_ADDRESS = /^\s*\d+: \S+\s+inet6? /;
const ADDRESS = /^\s*inet6? [^\s/]+(?:\/\d+| peer \S+) /;
const BRIEF =
  /^\s*\S+\s+(?:UP|DOWN|UNKNOWN|LOWERLAYERDOWN|DORMANT)(?:\s+(?:[\da-f]*[.:][\w.:*]*(?:[/\s]|$)|<)|\s*$)/;
const BRIEF_END = /(?:\.\d+\/(?:8|\d\d)|\/(?:[2-9]\d|1\d\d)|>|DOWN|UP|UNKNOWN)$/;
const NO_SUCH_DEVICE = /^(?:Device "[^"]+" does not exist|ip: can't find device)/;
const ADDRESS_FLAGS = new Set(
  "secondary dynamic deprecated noprefixroute tentative temporary mngtmpaddr nodad".split(" "),
);
/** How the last line of a device's block ends, in one spelling or another. */
const BLOCK_END = oneOf([
  /preferred_lft (?:forever|\d+sec)$/, // valid_lft forever preferred_lft forever
  /(?:brd (?:(?:\w\w:){5}\w\w|0\.0\.0\.0|::)|link\/none)$/, // link/ipip 0.0.0.0 brd 0.0.0.0
  /(?:link-netns(?:id)?|parentdev|altname) \S+$/, // altname enp0s3
  /_max_(?:size|segs) \d{5,}$/, // ip -d: gso_max_segs 65535
  /[A-Z]>$/, // ip -br link: <LOOPBACK,UP,LOWER_UP>
]);

class AddressReader implements RecordReader {
  readonly #context: ParseContext;
  /** After a plain grep, a line need not belong to the device above it. */
  readonly #contiguous: boolean;
  readonly #links: Draft<Link>[] = [];
  /** Devices with an address that could not be read. */
  readonly #doubtful = new Set<string>();
  readonly #families = new Set<Family>();
  #current: Draft<Link> | undefined;
  #sawLinkLayer = false;
  #sawLifetime = false;
  #deviceMissing = false;

  constructor(context: ParseContext) {
    this.#context = context;
    this.#contiguous = context.source.excerpt.contiguous;
  }

  read(text: string, at: Located): boolean {
    if (NO_SUCH_DEVICE.test(text)) {
      this.#deviceMissing = true;
      return true;
    }
    const parts = text.includes("\\") ? text.split("\\") : [text];
    const understood = parts.map((part) => this.#readPart(part, at)).every(Boolean);
    if (!understood && this.#current) this.#doubtful.add(this.#current.name);
    return understood;
  }

  #readPart(text: string, at: Located): boolean {
    const words = wordsOf(text);
    const [first] = words;
    if (first === undefined) return true;
    if (first === "inet" || first === "inet6") return this.#readAddress(words, at);

    if (HEADER.test(text) || ONE_LINE_ADDRESS.test(text)) return this.#readHeader(words, at);
    if (BRIEF.test(text)) return this.#readBrief(words, at);
    if (!isDetail(first)) return false;

    this.#sawLifetime ||= first === "valid_lft";
    this.#sawLinkLayer ||= first.startsWith("link/");
    // Even after a grep, these details fit only a VXLAN device.
    const isOwnTunnel =
      first === "vxlan" &&
      this.#current?.line === at.line - 1 &&
      /^flannel[.-]|vxlan/.test(this.#current.name);
    const isOwn = this.#contiguous || this.#current?.line === at.line || isOwnTunnel;
    const link = isOwn ? this.#current : undefined;
    if (link) applyDetail(link, words, this.#context.intern);
    return true;
  }

  #open(label: string, at: Located): Draft<Link> {
    if (this.#current?.name === label) return this.#current;
    this.#current = newLink(at, label, this.#context.intern);
    this.#links.push(this.#current);
    return this.#current;
  }

  #readHeader(words: readonly string[], at: Located): boolean {
    const numbered = /^\d+:$/.test(words[0] ?? "") && !words[1]?.startsWith("<");
    const [label = "", ...rest] = numbered ? words.slice(1) : words;
    const link = this.#open(label.replace(/:$/, ""), at);
    if (numbered) link.index = Number.parseInt(words[0] ?? "", 10);
    if (rest[0]?.startsWith("inet")) return this.#readAddress(rest, at);
    applyFlags(link, rest, this.#context.intern);
    // BusyBox, which prints no group, looks up a veth's peer in the wrong namespace.
    const ofBusyBox = rest.includes("qdisc") && !rest.includes("group");
    if (ofBusyBox && !/^if\d+$/.test(link.parent ?? "")) link.parent = undefined;
    return true;
  }

  #readBrief([label = "", state, ...rest]: readonly string[], at: Located): boolean {
    const link = this.#open(label, at);
    if (rest.at(-1)?.startsWith("<")) {
      applyFlags(link, rest, this.#context.intern);
      if (link.name !== "lo") link.mac = this.#context.intern(parseMac(rest[0]));
      this.#sawLinkLayer = true;
      return true;
    }
    // DOWN is shown both for a device that is switched off and for one without a carrier.
    if (state !== "DOWN") link.up = true;

    let understood = true;
    for (let index = 0; index < rest.length; index++) {
      const hasPeer = rest[index + 1] === "peer";
      const words = ["inet", ...rest.slice(index, index + (hasPeer ? 3 : 1))];
      understood = this.#readAddress(words, at) && understood;
      if (hasPeer) index += 2;
      if (rest[index + 1] === "metric") index += 2;
    }
    return understood;
  }

  #readAddress(words: readonly string[], at: Located): boolean {
    const prefix = parsePrefix(words[1] ?? "");
    const device = this.#deviceOf(words);
    if (!prefix || device === undefined) return false;

    const peer = words[2] === "peer" ? parsePrefix(words[3] ?? "") : undefined;
    const scope = wordAfter(words, "scope");
    const flag = (name: string): boolean | undefined => (scope ? words.includes(name) : undefined);
    this.#families.add(familyOf(prefix.ip));
    this.#context.emit({
      kind: "address",
      ...at,
      ip: prefix.ip,
      length: prefix.length,
      device: this.#context.intern(device),
      scope: this.#context.intern(scope),
      peer,
      secondary: flag("secondary"),
      deprecated: flag("deprecated"),
      tentative: flag("tentative"),
      noPrefixRoute: flag("noprefixroute"),
    });
    return true;
  }

  /** An IPv4 line ends in a label: its device's name, perhaps with a suffix such as `:vip`. */
  #deviceOf(words: readonly string[]): string | undefined {
    const last = words.at(-1) ?? "";
    const scopeAt = words.indexOf("scope");
    const labelled = words[0] === "inet" && scopeAt > 0 && words.length > scopeAt + 2;
    const current = this.#current?.name;
    if (!labelled || ADDRESS_FLAGS.has(last)) {
      return current ?? onlyDevice(parseIpCommand(this.#context.source.command)?.selectors ?? []);
    }
    if (current !== undefined && last.startsWith(current) && this.#contiguous) return current;

    const device = last.split(":", 1)[0];
    if (device !== current) this.#current = undefined;
    return device;
  }

  isWhole(text: string): boolean {
    const words = wordsOf(text);
    const last = words.at(-1) ?? "";
    if (NO_SUCH_DEVICE.test(text)) return true;
    if (BRIEF.test(text)) return BRIEF_END.test(last.slice(-20));
    if (HEADER.test(text) && !text.includes("\\")) {
      return !this.#sawLinkLayer && !this.#sawLifetime && words.includes("state");
    }
    if (words[0] === "inet6" || (words[2] === "inet6" && !text.includes("\\"))) {
      return !this.#sawLifetime && (/^(?:host|link|global)$/.test(last) || ADDRESS_FLAGS.has(last));
    }
    if (words.includes("inet") && !text.includes("\\")) return this.#endsInLabel(words);
    return BLOCK_END.test(words.slice(-2).join(" ")) || /^[\d\s]+$/.test(text);
  }

  #endsInLabel(words: readonly string[]): boolean {
    const last = words.at(-1) ?? "";
    const scopeAt = words.indexOf("scope");
    if (this.#sawLifetime || scopeAt < 0 || words.length <= scopeAt + 2) return false;
    const expected = words[0] === "inet" ? this.#current?.name : words[1];
    const longer = [expected ?? "", "kube-ipvs0", ...ADDRESS_FLAGS];
    return !longer.some((name) => name !== last && name.startsWith(last));
  }

  gap(): void {
    this.#current = undefined;
  }

  finish(intact: boolean): void {
    const context = this.#context;
    for (const link of this.#links) context.emit(link);

    const command = parseIpCommand(context.source.command);
    const device = onlyDevice(command?.selectors ?? []);
    const family = command ? command.family : this.#familyShown();
    const ofAddresses = command ? command.object === "address" : this.#families.size > 0;
    if (!this.#listsEverything(command?.selectors, device)) return;

    // With -4, -6 or `-o addr`, a device that has no such address is left out.
    const everyLink = this.#deviceMissing || (this.#sawLinkLayer && (!ofAddresses || !family));
    if (everyLink) emitListing(context, "links", { device });
    if (!ofAddresses) return;
    if (intact) emitListing(context, "addresses", { device, family });
    for (const { name } of intact ? [] : this.#links) {
      if (!this.#doubtful.has(name)) emitListing(context, "addresses", { device: name, family });
    }
  }

  /** Without the command, IPv4 alone and no link layer is taken for `ip -4`. */
  #familyShown(): Family | undefined {
    return this.#sawLinkLayer || this.#families.size !== 1 ? undefined : [...this.#families][0];
  }

  #listsEverything(selectors: readonly string[] | undefined, device: string | undefined): boolean {
    if (device !== undefined) return this.#deviceMissing || this.#links[0]?.name === device;
    // The kernel lists lo first, so a listing that starts elsewhere was trimmed by hand.
    if (this.#links[0]?.name !== "lo") return false;
    return selectors ? selectors.length === 0 : this.#links.length > 1;
  }
}

function startsAddresses(line: string): boolean {
  if (HEADER.test(line) || ONE_LINE_ADDRESS.test(line)) return true;
  if (ADDRESS.test(line)) return line.includes(" scope ");
  return BRIEF.test(line) && wordsOf(line).length > 2;
}

const JSON_FORM = { has: ["ifname"], lacks: "mac", respell: respellLink };

export const ipAddr = withJson(JSON_FORM, {
  id: "ip-addr",
  printedBy: (command) => showsIpObject(command, "address") || showsIpObject(command, "link"),
  starts: startsAddresses,
  continues(line) {
    if (
      [HEADER, ONE_LINE_ADDRESS, ADDRESS, BRIEF, NO_SUCH_DEVICE].some((shape) => shape.test(line))
    ) {
      return true;
    }
    const [first = ""] = wordsOf(line);
    const unmistakable = /^\s/.test(line) || /^(?:link\/|valid_lft|altname)/.test(first);
    return unmistakable && isDetail(first);
  },
  open: (context) => readRecords(context, "`ip addr` output", new AddressReader(context)),
});
