import type { FirewallTable } from "../../model/facts/firewall.ts";
import { parseNftRule } from "../../parse/firewall/nft/rule.ts";
import { FAMILIES, parseBase } from "../../parse/firewall/nft/table.ts";
import { wordsOf } from "../../parse/host/fields.ts";
import { chainOf } from "../tables.ts";
import {
  deleteChains,
  findChain,
  flushChains,
  putChains,
  setPolicy,
  spliceRules,
} from "./chains.ts";
import { type Machine, NotModelled, type Program, WouldFail } from "./machine.ts";

export const nft: Program = (machine, given) => {
  // nft joins its arguments and parses them again.
  const [verb, object, ...rest] = wordsOf(given.filter((word) => word !== "-a").join(" "));
  if (verb === "list") return;
  const { host } = machine;
  const tables = host.facts("firewall-table").filter(({ backend }) => {
    return backend === "nftables" || backend === "iptables-nft";
  });
  const action = `${verb} ${object}`;
  if (action === "flush ruleset" && rest.length === 0) {
    flushRuleset(machine, tables);
    return;
  }

  if (!["table", "chain", "rule"].includes(object ?? ""))
    throw new NotModelled("only commands on tables, chains and rules are known");
  if (["bridge", "arp", "netdev"].includes(rest[0] ?? ""))
    throw new NotModelled(`tables of the family ${rest[0]} are not known`);
  const family = FAMILIES.get(rest[0] ?? "") ?? 4;
  const [name = "", chain = "", ...body] = FAMILIES.has(rest[0] ?? "") ? rest.slice(1) : rest;
  const table = tables.find((each) => each.family === family && each.name === name);
  const isListed = host.listing("nft-tables", { family: family === 6 ? 6 : 4 });

  if (action === "add table" && chain === "" && (table || isListed)) {
    if (!table) machine.put(emptyTable(machine, family, name));
  } else if (!table) throw machine.missing(`table ${name}`, isListed && verb !== "add");
  else editTable(machine, table, action, [chain, ...body]);
};

function flushRuleset(machine: Machine, tables: readonly FirewallTable[]): void {
  const { host } = machine;
  const isUnsure = host.facts("firewall-table").some(({ backend }) => backend === "iptables");
  if (isUnsure || !host.listing("nft-tables", { family: 4 }))
    throw new NotModelled("the ruleset was not captured in full");
  machine.replace(tables, []);
}

function editTable(
  machine: Machine,
  table: FirewallTable,
  action: string,
  [chain = "", ...body]: readonly string[],
): void {
  if (action === "delete table") machine.replace([table], []);
  else if (action === "flush table") flushChains(machine, table, table.chains());
  else if (action === "flush chain")
    flushChains(machine, table, [findChain(machine, table, chain).chain]);
  else if (action === "delete chain") deleteChains(machine, table, [chain]);
  else if (action === "add chain") addChain(machine, table, chain, body.join(" "));
  else if (action === "add rule" || action === "insert rule")
    addRule(machine, table, chain, { words: body, appends: action === "add rule" });
  else if (action.endsWith(" rule")) throw new NotModelled("the handles of rules are not kept");
  else throw new NotModelled(`"${action}" is not known`);
}

function emptyTable({ at }: Machine, family: FirewallTable["family"], name: string): FirewallTable {
  return {
    ...{ kind: "firewall-table", ...at, backend: "nftables", family, name, spelling: "nft" },
    whole: true,
    chain: () => undefined,
    chains: () => [],
    baseChains: () => [],
    set: () => undefined,
  };
}

function addChain(machine: Machine, table: FirewallTable, name: string, body: string): void {
  const settings = body.replace(/^\{\s*|\s*\}$/g, "");
  if (!/^(type [\w +-]+;)?\s*(policy \w+ ?;?)?$/.test(settings))
    throw new NotModelled("of a chain's body, only its hook and policy are known");
  const policy = /policy (\w+)/.exec(settings)?.[1];
  if (table.chain(name)) {
    if (policy) setPolicy(machine, table, name, policy);
    return;
  }
  const details = parseBase(settings);
  if (settings !== "" && !details) throw new NotModelled("the chain's hook could not be read");
  putChains(machine, table, [[name, { ...chainOf(machine.at, name, []), ...details }]]);
}

function addRule(
  machine: Machine,
  table: FirewallTable,
  chain: string,
  { words, appends }: { words: readonly string[]; appends: boolean },
): void {
  const place = findChain(machine, table, chain);
  const [first, number] = words;
  if (first === "position" || first === "handle")
    throw new NotModelled("the handles of rules are not kept, so give an index");
  if (words.some((word) => word.includes(";")))
    throw new NotModelled("only one command at a time is known");

  const { length } = place.chain.rules;
  const hasIndex = first === "index";
  if (hasIndex && !(Number(number) < length)) throw new WouldFail(`${chain} has no such index`);
  const end = appends ? length : 0;
  const index = hasIndex ? Number(number) + Number(appends) : end;
  const text = words.slice(hasIndex ? 2 : 0).join(" ");
  const rule = parseNftRule(text, table.family === "both" ? "nft-inet" : "nft");
  spliceRules(machine, place, { index, rule });
}
