import type { Family, Ip } from "../../net/ip.ts";
import { contains, type IpRange, inRange, type Prefix } from "../../net/prefix.ts";
import type { Located } from "./source.ts";

// iptables, in any spelling, and nftables are read into this one form.

export type Hook = "prerouting" | "input" | "forward" | "output" | "postrouting";

/** Plain "iptables" when the dump does not tell which of its backends it came from. */
export type FirewallBackend = "iptables" | "iptables-legacy" | "iptables-nft" | "nftables";

/** What printed a table. "terse-list" is `iptables -L` without -v. */
export type Spelling = "save" | "list" | "terse-list" | "nft";

/** Chains are made on demand, so that nodes can share their storage: compare them by name. */
export interface FirewallTable extends Located {
  readonly kind: "firewall-table";
  readonly backend: FirewallBackend;
  readonly family: Family | "both";
  readonly name: string;
  readonly spelling: Spelling;
  /** Every chain is here with all its rules, so one that is not does not exist. */
  readonly whole: boolean;
  /** iptables-nft warned that the other backend has tables too. */
  readonly legacyTablesPresent?: boolean;
  /** Of an iptables table: nft lists it after kube-proxy's own table, so its chains are the newer. */
  readonly isNewerThanProxy?: boolean;
  chain(name: string): Chain | undefined;
  chains(): Iterable<Chain>;
  /** The chains attached to a hook. */
  baseChains(): readonly Chain[];
  /** An nftables set or map. */
  set(name: string): FirewallSet | undefined;
}

export interface Chain extends Located {
  /** `UNNAMED_CHAIN` for `iptables -L | grep` lines, which lose their heading. */
  readonly name: string;
  readonly base?: { hook: Hook; priority: number; type: "filter" | "nat" | "route" };
  readonly policy?: "accept" | "drop";
  readonly policyPackets?: number;
  /** No rule is hidden. */
  readonly whole: boolean;
  readonly rules: readonly FirewallRule[];
  locate(ruleIndex: number): Located;
  packets(ruleIndex: number): number | undefined;
}

export const UNNAMED_CHAIN = "";

/** It has no place of its own, since the nodes of a cluster share it: see `Chain.locate`. */
export interface FirewallRule {
  readonly matches: readonly Match[];
  /** Run in order when every match holds. Empty for a rule that only counts or logs. */
  readonly actions: readonly Action[];
  readonly comment?: string;
}

/** A property of the packet, by the kind of value that it has. */
export type Field =
  // Addresses
  | "source"
  | "destination"
  | "originalSource"
  | "originalDestination"
  // Numbers. `family` is 4 or 6, `protocol` an IP protocol number.
  | "family"
  | "protocol"
  | "sourcePort"
  | "destinationPort"
  | "originalSourcePort"
  | "originalDestinationPort"
  | "icmpType"
  | "mark"
  | "connectionMark"
  // Device names. A final `*` matches any ending.
  | "inInterface"
  | "outInterface"
  // local, unicast, broadcast, multicast and so on
  | "sourceType"
  | "destinationType"
  // new, established, related, invalid, untracked, dnat, snat: several can hold at once
  | "connectionState";

export type Value = Ip | number | string | Prefix | IpRange;

export type Match =
  /** The field, under `mask` if there is one, equals or lies within one of the values. */
  | { type: "field"; field: Field; values: readonly Value[]; negated: boolean; mask?: number }
  /** multiport's --ports. */
  | { type: "either-port"; values: readonly Value[]; negated: boolean }
  /** An ipset's own `fields` say whether each direction means an address or a port. */
  | { type: "ipset"; name: string; directions: readonly ("src" | "dst")[]; negated: boolean }
  /** An nftables set, named or written in place. */
  | { type: "set"; key: readonly Field[]; set: string | FirewallSet; negated: boolean }
  /** addrtype with --limit-iface-in or --limit-iface-out. */
  | {
      type: "address-type-on-interface";
      field: "sourceType" | "destinationType";
      on: "inInterface" | "outInterface";
      values: readonly string[];
      negated: boolean;
    }
  /** statistic and numgen. */
  | { type: "random"; probability: number }
  /** The client is on a list that an earlier connection put it on: session affinity. */
  | { type: "remembered"; list: string; negated: boolean }
  /** Bits as in the TCP header: FIN 1, SYN 2, RST 4, PSH 8, ACK 16, URG 32. */
  | { type: "tcp-flags"; mask: number; flags: number; negated: boolean }
  /** rpfilter and `fib saddr . iif oif`: holds when there is a route back. */
  | { type: "reverse-path"; loose: boolean; useMark: boolean; negated: boolean }
  | { type: "physdev"; test: "bridged" | "in" | "out"; device?: string; negated: boolean }
  /** The connection is one that IPVS forwards. */
  | { type: "ipvs"; negated: boolean }
  /** `iptables -L` without -v: the rule may have interface matches that are not shown. */
  | { type: "hidden-interfaces" }
  | { type: "unknown"; what: string };

export interface NatTarget {
  readonly ip?: Ip;
  readonly port?: number;
}

export type Action =
  | { type: "accept" | "drop" | "return" | "notrack" | "masquerade" }
  /** "reset" and "port-unreachable" refuse. Other ICMP errors keep their name: "host-prohibited". */
  | { type: "reject"; with: string }
  | { type: "jump" | "goto"; chain: string }
  /** Runs the action of the element that the key finds, if any. A random key may find any. */
  | { type: "map"; key: readonly Field[] | "random"; map: string | FirewallSet }
  | { type: "dnat" | "snat"; to: NatTarget }
  | { type: "redirect"; port?: number }
  /** new = (old & and) ^ xor */
  | { type: "set-mark"; field: "mark" | "connectionMark"; and: number; xor: number }
  /** Copies the masked bits from the packet's mark to the connection's, or back. */
  | { type: "save-mark" | "restore-mark"; mask: number }
  /** Puts the client on a list, for `remembered`. */
  | { type: "remember"; list: string }
  | { type: "unknown"; what: string };

export interface SetElement extends Located {
  /** One value for each part of the key. Protocols are numbers. */
  readonly key: readonly Value[];
  /** In a map. */
  readonly action?: Action;
  readonly comment?: string;
  /** An ipset's `nomatch` entry. */
  readonly exception?: boolean;
}

export interface FirewallSet extends Located {
  readonly name: string;
  /** No element is hidden. */
  readonly whole: boolean;
  elements(): Iterable<SetElement>;
  /** The most specific element that holds these values. */
  find(key: readonly (Ip | number | string)[]): SetElement | undefined;
}

export interface IpSet extends FirewallSet {
  readonly kind: "ipset";
  /** Such as hash:ip,port. Undefined when only `add` lines were shown. */
  readonly type?: string;
  /** The parts of a key. hash:ip,port has address, protocol, port; bitmap:port has only port. */
  readonly fields: readonly ("address" | "protocol" | "port" | "interface" | "other")[];
}

export type FirewallFact = FirewallTable | IpSet;

/** Whether a rule's value, which can be a range or a wildcard, holds a packet's. */
export function valueHolds(value: Value, actual: Ip | number | string | undefined): boolean {
  if (typeof value === "string" && value.endsWith("*"))
    return typeof actual === "string" && actual.startsWith(value.slice(0, -1));
  if (typeof value !== "object") return value === actual;
  if (actual === undefined || typeof actual === "string") return false;
  return "length" in value ? contains(value, actual) : inRange(value, actual);
}
