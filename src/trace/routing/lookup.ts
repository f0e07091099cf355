import type { Route, RoutingRule } from "../../model/facts/host.ts";
import { derivedBy, type Host } from "../../model/snapshot/snapshot.ts";
import { type Family, familyOf, formatIp, type Ip, isLoopback } from "../../net/ip.ts";
import { contains } from "../../net/prefix.ts";
import { bestRoute, extraTables, tableIsWhole } from "./tables.ts";

export interface RouteQuery {
  readonly destination: Ip;
  readonly source?: Ip;
  /** The device that the packet arrived on. None for a packet that the host sends. */
  readonly inInterface?: string;
  readonly mark?: number;
  readonly protocol?: number;
  readonly sourcePort?: number;
  readonly destinationPort?: number;
}

export interface RouteChoice {
  /** The route's type, the action of a rule that rejects, or "none". */
  readonly type: Exclude<Route["type"], "throw"> | "none";
  /** A local route that was not captured is rebuilt, and cites the address. */
  readonly route?: Route;
  /** The `ip rule` that led there. */
  readonly rule?: RoutingRule;
  /** Set when something not captured could change the answer: a sentence that names it. */
  readonly missing?: string;
}

type Lookup = Pick<RoutingRule, "table" | "suppressPrefixLength">;

const DEFAULT_LOOKUPS: readonly Lookup[] = [{ table: "local" }, { table: "main" }];

/** Every host ends in the main table, so rules without it were cut short, and count as not captured. */
const rulesOf = derivedBy((host: Host, family: Family): RoutingRule[] | undefined => {
  const rules = host.facts("routing-rule").filter((rule) => rule.family === family);
  const isWhole = rules.some((rule) => rule.table === "main" && rule.priority >= 32766);
  return isWhole ? rules.sort((a, b) => a.priority - b.priority) : undefined;
});

/** What `ip route get` would say. */
export function lookUpRoute(host: Host, query: RouteQuery): RouteChoice {
  const rules = rulesOf(host, familyOf(query.destination));
  const missing: string[] = [];
  const found = rules
    ? followRules(host, rules, query, missing)
    : followDefaults(host, query, missing);
  return { type: found.type, route: found.route, rule: found.rule, missing: missing[0] };
}

function followDefaults(host: Host, query: RouteQuery, missing: string[]): RouteChoice {
  for (const lookup of DEFAULT_LOOKUPS) {
    const found = consult(host, lookup, query.destination, missing);
    if (found?.type === "local") return found;
    if (lookup.table === "main") noteRivalTables(host, query.destination, missing);
    if (found) return found;
  }
  return { type: "none" };
}

function noteRivalTables(host: Host, destination: Ip, missing: string[]): void {
  const table = extraTables(host).find((name) => bestRoute(host, name, destination));
  if (table === undefined) return;
  missing.push(
    `Table ${table} on ${host.name} also has a route to ${formatIp(destination)}, and the rules that choose among tables were not captured (ip rule).`,
  );
}

function followRules(
  host: Host,
  rules: readonly RoutingRule[],
  query: RouteQuery,
  missing: string[],
): RouteChoice {
  let skipTo = 0;
  for (const rule of rules) {
    if (rule.priority < skipTo || rule.action === "nop") continue;

    const selected = selects(rule, query);
    if (rule.unknownSelector && (selected || rule.negated)) {
      missing.push(
        `Routing rule ${rule.priority} on ${host.name} selects by ${rule.unknownSelector}, which is not modelled.`,
      );
      continue;
    }
    if (selected === (rule.negated ?? false)) continue;

    if (rule.action === "goto") skipTo = rule.gotoPriority ?? 0;
    else if (rule.action !== "lookup") return { type: rule.action, rule };
    else {
      const found = consult(host, rule, query.destination, missing);
      if (found) return { type: found.type, route: found.route, rule };
    }
  }
  return { type: "none" };
}

function selects(rule: RoutingRule, query: RouteQuery): boolean {
  const source = query.source ?? (rule.family === 4 ? 0 : 0n);
  if (rule.from && !contains(rule.from, source)) return false;
  if (rule.to && !contains(rule.to, query.destination)) return false;
  if (rule.mark && ((query.mark ?? 0) ^ rule.mark.value) & rule.mark.mask) return false;
  if (rule.inInterface && rule.inInterface !== (query.inInterface ?? "lo")) return false;
  // Only a socket that is bound to a device has an outgoing interface before routing.
  if (rule.outInterface) return false;
  if (rule.protocol !== undefined && rule.protocol !== query.protocol) return false;
  return (
    within(rule.sourcePorts, query.sourcePort) &&
    within(rule.destinationPorts, query.destinationPort)
  );
}

function within(range: RoutingRule["sourcePorts"], port = 0): boolean {
  return !range || (range.from <= port && port <= range.to);
}

function consult(host: Host, lookup: Lookup, ip: Ip, missing: string[]): RouteChoice | undefined {
  const table = lookup.table ?? "main";
  const route = bestRoute(host, table, ip);
  if (table === "local" && !route && isLoopback(ip)) return { type: "local" };
  if (route?.type !== "local" && !tableIsWhole(host, table, ip)) {
    missing.push(
      table === "local"
        ? `The addresses of ${host.name} were not captured in full (ip -d addr).`
        : `Routing table ${table} of ${host.name} was not captured in full (ip${familyOf(ip) === 6 ? " -6" : ""} route show table all).`,
    );
  }

  if (!route || route.type === "throw") return undefined;
  const delivers = route.type === "unicast" || route.type === "local";
  if (delivers && route.to.length <= (lookup.suppressPrefixLength ?? -1)) return undefined;
  return { type: route.type, route };
}
