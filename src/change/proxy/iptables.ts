import type { Action, Chain, FirewallTable, Match } from "../../model/facts/firewall.ts";
import { frontendOfRule } from "../../model/programmed/entries.ts";
import type { Frontend } from "../../model/programmed/types.ts";
import { type Family, familyOf } from "../../net/ip.ts";
import { formatPrefix } from "../../net/prefix.ts";
import { PROTOCOL } from "../../net/protocol.ts";
import { chainOf, editedTable, type PlacedRule, placedRules } from "../tables.ts";
import { commentOf, dropChainsBehind, field, programPort } from "./chains.ts";
import { drops, rangesOf, type Sync } from "./plan.ts";
import {
  proxyTable,
  rulesAt,
  SHARED_FILTER,
  SHARED_NAT,
  type SharedRules,
  withSharedRules,
} from "./shared-rules.ts";

const NEW = "-m conntrack --ctstate NEW";
const FILTER: SharedRules = {
  INPUT: [`${NEW} -j KUBE-EXTERNAL-SERVICES`],
  FORWARD: [`${NEW} -j KUBE-SERVICES`, `${NEW} -j KUBE-EXTERNAL-SERVICES`],
  OUTPUT: [`${NEW} -j KUBE-SERVICES`],
  "KUBE-SERVICES": [],
  "KUBE-EXTERNAL-SERVICES": [],
};
const NAT: SharedRules = { "KUBE-SERVICES": [], "KUBE-NODEPORTS": [] };

const REFUSALS = {
  reject: { action: { type: "reject", with: "port-unreachable" }, says: "has no endpoints" },
  drop: { action: { type: "drop" }, says: "has no local endpoints" },
} as const;

function matchesOf({ ip, protocol, port }: Frontend): Match[] {
  const address = ip === undefined ? [] : [field("destination", ip)];
  return [...address, field("protocol", PROTOCOL[protocol]), field("destinationPort", port)];
}

/** The rules to add to the shared chains of each table, and the Services' own chains. */
function rulesOfPlans(sync: Sync, family: Family) {
  const nat = { "KUBE-SERVICES": [] as PlacedRule[], "KUBE-NODEPORTS": [] as PlacedRule[] };
  const filter = {
    "KUBE-SERVICES": [] as PlacedRule[],
    "KUBE-EXTERNAL-SERVICES": [] as PlacedRule[],
  };
  const ownChains: Chain[] = [];

  for (const plan of sync.plans.filter((each) => each.family === family)) {
    const { chains, entrances } = programPort(sync, "iptables", plan);
    const placed = (matches: Match[], action: Action, comment: string): PlacedRule => {
      return { at: plan.at, rule: { matches, actions: [action], comment } };
    };
    ownChains.push(...chains);
    for (const { frontend, isExternal, chain, refusal } of entrances) {
      const isNodePort = frontend.ip === undefined;
      const matches = matchesOf(frontend);
      if (chain) {
        const rule = placed(matches, { type: "jump", chain }, commentOf(plan));
        nat[isNodePort ? "KUBE-NODEPORTS" : "KUBE-SERVICES"].push(rule);
      }
      if (!refusal) continue;
      const { action, says } = REFUSALS[refusal];
      const toNode = isNodePort ? [field("destinationType", "local")] : [];
      const rule = placed([...toNode, ...matches], action, `${commentOf(plan)} ${says}`);
      filter[isExternal ? "KUBE-EXTERNAL-SERVICES" : "KUBE-SERVICES"].push(rule);
    }
  }
  return { nat, filter, ownChains };
}

/** The nat and filter tables of one family after a sync. */
export function syncIptables(sync: Sync, family: Family): FirewallTable[] {
  const { host, at } = sync;
  const { nat, filter, ownChains } = rulesOfPlans(sync, family);
  const tables: FirewallTable[] = [];
  const [oldNat, oldFilter] = [
    proxyTable(host, "nat", family, at),
    proxyTable(host, "filter", family, at),
  ];
  if (oldNat) {
    const table = sync.starts
      ? withNodePorts(sync, withSharedRules(oldNat, at, SHARED_NAT, NAT))
      : oldNat;
    tables.push(rewritten(sync, table, nat, ownChains));
  }
  if (oldFilter) {
    const table = sync.starts ? withSharedRules(oldFilter, at, SHARED_FILTER, FILTER) : oldFilter;
    tables.push(rewritten(sync, table, filter, []));
  }
  return tables;
}

/** Leaves only Services' rules in KUBE-SERVICES, and ends it with the way to the node ports. */
function withNodePorts(sync: Sync, table: FirewallTable): FirewallTable {
  const old = table.chain("KUBE-SERVICES");
  if (!old?.whole) return table;
  const ranges = rangesOf(sync, "nodeport-addresses").filter(
    ({ ip }) => familyOf(ip) === table.family,
  );
  const within = ranges.length > 0 ? ranges.map((range) => `-d ${formatPrefix(range)} `) : [""];
  const ending = rulesAt(
    sync.at,
    within.map((match) => `${match}-m addrtype --dst-type LOCAL -j KUBE-NODEPORTS`),
  );
  const kept = placedRules(old).filter(({ rule }) => frontendOfRule(table, rule));
  const chain = chainOf(sync.at, old.name, [...kept, ...ending], old);
  return editedTable(table, sync.at, { chains: new Map([[old.name, chain]]) });
}

function rewritten(
  sync: Sync,
  table: FirewallTable,
  added: Record<string, PlacedRule[]>,
  ownChains: readonly Chain[],
): FirewallTable {
  const chains = new Map<string, Chain | undefined>();
  for (const [name, rules] of Object.entries(added)) {
    const old = table.chain(name);
    if (!old) continue;
    const kept: PlacedRule[] = [];
    for (const placed of placedRules(old)) {
      const frontend = frontendOfRule(table, placed.rule);
      if (frontend && drops(sync, frontend)) dropChainsBehind(table, placed.rule.actions, chains);
      else kept.push(placed);
    }
    // The rules that lead to the node ports come last.
    const end = kept.findLastIndex(({ rule }) => frontendOfRule(table, rule)) + 1;
    chains.set(
      name,
      chainOf(sync.at, name, [...kept.slice(0, end), ...rules, ...kept.slice(end)], old),
    );
  }
  for (const chain of ownChains) chains.set(chain.name, chain);
  return editedTable(table, sync.at, { chains });
}
