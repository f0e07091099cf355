// The commands that change one chain, in the words of iptables or of nft.
import type { Operation } from "../../../../model/platform/operation.ts";
import { type FilterHook, iptablesProgram, type Refusal } from "../../checks/firewall-probe.ts";
import { plainName, run, sh } from "../../shell.ts";
import { iptablesSpec } from "./rule-spec.ts";
import type { Traffic } from "./types.ts";

/** Ahead of the rule that has this index, or at the end of the chain. */
export type RulePosition = number | "end";

export interface Editor {
  /** Prints the chain with what stands in for NUMBER. */
  readonly list: string;
  readonly bootFiles: string;
  add(traffic: Traffic, verdict: "accept" | "return", place: RulePosition): Operation;
  /** Adds the refusing rule once more. Undefined if it cannot be spelled. */
  copy(place: RulePosition): Operation | undefined;
  /** Deletes the refusing rule, and not a copy behind it. */
  readonly remove: Operation;
}

/** Without a refusal, for the built-in chain of iptables at this hook. */
export function editorOf(refusal: Refusal | undefined, hook: FilterHook): Editor {
  return refusal?.table.backend === "nftables" ? nftEditor(refusal) : iptablesEditor(refusal, hook);
}

function iptablesEditor(refusal: Refusal | undefined, hook: string): Editor {
  const { backend = "iptables", family = 4, name = "filter" } = refusal?.table ?? {};
  const table = name === "filter" ? [] : ["-t", plainName(name)];
  const program = [iptablesProgram(backend, family), ...table];
  const chain = plainName(refusal?.chain.name || hook.toUpperCase());
  const spec = refusal && iptablesSpec(refusal);

  const put = (place: RulePosition, words: readonly string[]): Operation => {
    if (place === "end") return run`${program} -A ${chain} ${words}`;
    return run`${program} -I ${chain} ${refusal?.chain.whole ? place + 1 : "NUMBER"} ${words}`;
  };
  return {
    list: sh`${program} -nvL ${chain} --line-numbers`,
    bootFiles: `/etc/iptables/rules.v${family === 6 ? 6 : 4} or /etc/sysconfig/${iptablesProgram("iptables", family)}`,
    add({ from, to, protocol, port }, verdict, place) {
      const options = Object.entries({ "-s": from, "-d": to, "-p": protocol, "--dport": port });
      const words = options.flatMap(([flag, value]) => (value ? [flag, String(value)] : []));
      return put(place, [...words, "-j", verdict.toUpperCase()]);
    },
    copy: (place) => spec && put(place, spec),
    remove: run`${program} -D ${chain} ${spec ?? (refusal?.chain.whole ? refusal.index + 1 : "NUMBER")}`,
  };
}

function nftEditor({ table, chain, rule }: Refusal): Editor {
  const family = { 4: "ip", 6: "ip6", both: "inet" }[table.family];
  // nft joins its arguments and parses them again, so quotes do not protect it.
  const target = [family, plainName(table.name), plainName(chain.name)];

  const put = (place: RulePosition, words: readonly string[]): Operation => {
    if (place === "end") return run`nft add rule ${target} ${words}`;
    const position = chain.whole ? ["index", String(place)] : ["position", "NUMBER"];
    return run`nft insert rule ${target} ${position} ${words}`;
  };
  const address = (field: string, range: string | undefined): string[] => {
    if (!range) return [];
    return [range.includes(":") || table.family === 6 ? "ip6" : "ip", field, range];
  };
  return {
    list: sh`nft -a list chain ${target}`,
    bootFiles: "/etc/nftables.conf",
    add({ from, to, protocol, port }, verdict, place) {
      const ends = [...address("saddr", from), ...address("daddr", to)];
      const service = port ? [protocol, "dport", port] : ["meta", "l4proto", protocol];
      return put(place, [...ends, ...(protocol ? service.map(String) : []), verdict]);
    },
    copy(place) {
      const verdict = rule?.matches.length === 0 ? rule.actions.at(-1)?.type : undefined;
      return verdict && put(place, [verdict]);
    },
    remove: run`nft delete rule ${target} handle NUMBER`,
  };
}
