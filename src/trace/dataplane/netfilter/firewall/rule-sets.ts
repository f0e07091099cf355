import type { FirewallTable, Hook } from "../../../../model/facts/firewall.ts";
import { rulesAreInLegacy, unseenLegacyTables } from "../../../../model/query/captured.ts";
import { kernelModes, proxyMode } from "../../../../model/query/proxy.ts";
import { derivedBy, type Host } from "../../../../model/snapshot/snapshot.ts";
import type { Family } from "../../../../net/ip.ts";
import { packetFamily } from "../../../engine/packet.ts";
import type { Question } from "../../../engine/run.ts";
import type { BaseChain } from "./chains.ts";
import type { Visit } from "./visit.ts";

/** Those of every backend, in the order in which they run. */
const baseChainsAt = derivedBy((host: Host, hook: Hook): Record<Family, BaseChain[]> => {
  // At equal priority the chain registered last runs first, and nft lists the oldest table first.
  const tables = host.facts("firewall-table").toSorted(byAge);
  const oldestFirst = tables.flatMap((table) => {
    return table.baseChains().flatMap((chain) => {
      if (chain.base?.hook !== hook) return [];
      return { table, chain, priority: chain.base.priority, type: chain.base.type };
    });
  });
  const chains = oldestFirst.reverse().sort((a, b) => a.priority - b.priority);
  return {
    4: chains.filter(({ table }) => table.family !== 6),
    6: chains.filter(({ table }) => table.family !== 4),
  };
});

function byAge(a: FirewallTable, b: FirewallTable): number {
  const rank = (table: FirewallTable) =>
    table.isNewerThanProxy ? 2 : Number(table.backend === "nftables");
  return rank(a) - rank(b);
}

export function chainsAt(host: Host, hook: Hook, family: Family): readonly BaseChain[] {
  return baseChainsAt(host, hook)[family];
}

function tablesFor(host: Host, family: Family): FirewallTable[] {
  return host.facts("firewall-table").filter((table) => {
    return table.family === family || table.family === "both";
  });
}

function saveCommand(family: Family): string {
  return family === 4 ? "iptables-save" : "ip6tables-save";
}

/** Whether the host's iptables table of this name is known, be it only known not to exist. */
function tableIsKnown(host: Host, family: Family, name: "filter" | "nat"): boolean {
  const tables = tablesFor(host, family);
  const named = tables.filter((table) => table.name === name && table.backend !== "nftables");
  if (named.length > 0) return named.every((table) => table.whole || hasBuiltInChains(table));

  // kube-proxy makes both tables, so a dump without one of them was cut between tables.
  const needed = kernelModes(host).some((mode) => mode.value !== "nftables");
  if (needed && family === 4) return false;
  if (host.listing("firewall-tables", { family })) return true;
  return host.listing("nft-tables", { family }) !== undefined && tables.length > 0;
}

function hasBuiltInChains(table: FirewallTable): boolean {
  const names = table.name === "nat" ? ["PREROUTING", "POSTROUTING"] : ["INPUT", "FORWARD"];
  return [...names, "OUTPUT"].every((name) => table.chain(name));
}

const knownTables = derivedBy((host: Host, family: Family) => ({
  filter: tableIsKnown(host, family, "filter"),
  nat: tableIsKnown(host, family, "nat"),
}));

export function legacyRulesMissing(host: Host): Question {
  const reason = `iptables warns that ${host.name} has legacy tables, which were not captured (iptables-legacy-save). No captured rule is kube-proxy's, so the cluster's rules may be there.`;
  return { reason, evidence: [unseenLegacyTables(host)] };
}

/** Ends the packet on the side of a doubt where rules that were not captured drop it. */
export function allowForUnseenFilters({ run, host, hook }: Visit): void {
  if (hook === "prerouting" || hook === "postrouting") return;
  const family = packetFamily(run.packet);
  if (rulesAreInLegacy(host)) {
    run.gap("filter", legacyRulesMissing(host));
    return;
  }
  for (const text of assumedOfOtherBackends(host, family)) run.assume(text);
  if (knownTables(host, family).filter) return;
  if (chainsAt(host, hook, family).some(({ table }) => table.name === "filter")) return;

  const reason = `The firewall rules of ${host.name} were not captured in full (${saveCommand(family)}).`;
  if (!run.doubt("filter", { reason }))
    run.fail({ kind: "filter", cause: "firewall", text: reason });
}

export function allowForUnseenNat({ run, host, hook }: Visit): void {
  // Source NAT in INPUT is so rare that its chain is often left out of a listing.
  if (hook === "input") return;
  const family = packetFamily(run.packet);
  const listsNft = host.listing("nft-tables", { family }) !== undefined;
  const usesNft = proxyMode(run.snapshot, host)?.value === "nftables";
  if (usesNft && !(listsNft && tablesFor(host, family).some(isWholeNativeTable))) {
    const reason = `kube-proxy on ${host.name} uses nftables, whose rules were not captured in full (nft list ruleset).`;
    run.gap("translate", { reason });
  }

  const shown = chainsAt(host, hook, family).some(({ table }) => table.name === "nat");
  if (!shown && !knownTables(host, family).nat) {
    const reason = `The NAT rules of ${host.name} were not captured in full (${saveCommand(family)}).`;
    run.gap("translate", { reason });
  }
}

function isWholeNativeTable(table: FirewallTable): boolean {
  return table.backend === "nftables" && table.whole;
}

const assumedOfOtherBackends = derivedBy((host: Host, family: Family): string[] => {
  const assumed = host.listing("nft-tables", { family })
    ? []
    : [`${host.name} has no nftables rules beyond those captured.`];
  const backends = new Set(tablesFor(host, family).map((table) => table.backend));
  if (unseenLegacyTables(host)) {
    assumed.push(
      `The iptables-legacy tables of ${host.name}, which exist but were not captured, are empty.`,
    );
  } else if (!backends.has("iptables-legacy") && backends.has("iptables-nft")) {
    assumed.push(`${host.name} has no iptables-legacy rules, since none were captured.`);
  }
  return assumed;
});
