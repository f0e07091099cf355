// One route, as `ip route` and `ip route get` print it:
//
//   local 10.96.0.1 dev kube-ipvs0 table local proto kernel scope host src 10.96.0.1

import type { NextHop, Route, RouteType } from "../../../model/facts/host.ts";
import type { Located } from "../../../model/facts/source.ts";
import { type Family, familyOf, type Ip, parseIp } from "../../../net/ip.ts";
import { defaultPrefix, parsePrefix } from "../../../net/prefix.ts";
import type { ParseContext } from "../../format.ts";
import { ipAfter, numberAfter, parseCount, wordAfter } from "../fields.ts";

const ROUTE_TYPES: readonly RouteType[] = [
  "unicast",
  "local",
  "broadcast",
  "anycast",
  "multicast",
  "blackhole",
  "unreachable",
  "prohibit",
  "throw",
];
const REJECTING: readonly RouteType[] = ["blackhole", "unreachable", "prohibit", "throw"];
const RESERVED_TABLES = new Map([
  ["253", "default"],
  ["254", "main"],
  ["255", "local"],
]);

/** What the command fixed, which ip then leaves out of each line. */
export interface RouteDefaults {
  readonly family?: Family;
  readonly table?: string;
  readonly device?: string;
}

export function tableName(text: string): string {
  return RESERVED_TABLES.get(text) ?? text;
}

export function routeTypeOf(word: string | undefined): RouteType | undefined {
  return ROUTE_TYPES.find((type) => type === word);
}

export function rejects(type: RouteType | undefined): boolean {
  return type !== undefined && REJECTING.includes(type);
}

/** A route whose next hops may follow on later lines. */
export type OpenRoute = Route & { readonly nextHops: NextHop[] };

export function parseRoute(
  context: ParseContext,
  words: readonly string[],
  at: Located,
  defaults: RouteDefaults,
): OpenRoute | undefined {
  const type = routeTypeOf(words[0]);
  const [destination = "", ...rest] = type ? words.slice(1) : words;
  const hop = parseNextHop(context, rest, defaults.device);
  const preferredSource = ipAfter(rest, "src");
  const to =
    destination === "default"
      ? defaultPrefix(defaults.family ?? guessFamily(rest, preferredSource))
      : parsePrefix(destination);
  if (!to || !hop) return undefined;

  const mtu = wordAfter(rest, "mtu");
  const leadsNowhere = rejects(type) || (hop.device === undefined && hop.via === undefined);
  return {
    kind: "route",
    ...at,
    type: type ?? "unicast",
    to,
    table: context.intern(tableName(wordAfter(rest, "table") ?? defaults.table ?? "main")),
    nextHops: leadsNowhere ? [] : [hop],
    metric: numberAfter(rest, "metric") ?? 0,
    preferredSource,
    scope: context.intern(wordAfter(rest, "scope")),
    protocol: context.intern(wordAfter(rest, "proto")),
    mtu: mtu === "lock" ? numberAfter(rest, "lock") : parseCount(mtu),
  };
}

/** Undefined when the gateway cannot be read. */
export function parseNextHop(
  context: ParseContext,
  words: readonly string[],
  device?: string,
): NextHop | undefined {
  const gateway = wordAfter(words, "via");
  const via = gateway?.startsWith("inet") ? ipAfter(words, gateway) : parseIp(gateway ?? "");
  if (words.includes("via") && via === undefined) return undefined;
  return {
    via,
    device: context.intern(wordAfter(words, "dev") ?? device),
    onLink: words.includes("onlink"),

    weight: numberAfter(words, "weight"),
  };
}

function guessFamily(words: readonly string[], preferredSource: Ip | undefined): Family {
  // `via inet6 …` is an IPv4 route through an IPv6 gateway, and gives no address here.
  const address = preferredSource ?? ipAfter(words, "via");
  if (address !== undefined) return familyOf(address);
  return words.includes("pref") || words.includes("error") ? 6 : 4;
}
