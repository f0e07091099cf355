// The rules that follow a firewall rule, and would be skipped by an ACCEPT in its place.

import type { Chain, FirewallRule } from "../../../model/facts/firewall.ts";
import {
  leadsToPluginPolicy,
  PLUGINS,
  withoutTablePrefix,
} from "../../../model/platform/plugins/ranked.ts";
import { type Refusal, targetsOf } from "./firewall-probe.ts";
import { formatNetwork } from "./pod-network.ts";

export interface PolicyJump {
  readonly name: string;
  readonly from: Chain;
  readonly index: number;
}

function lastPolicyJump(from: Chain, after: number): PolicyJump | undefined {
  const jumps = from.rules.flatMap((rule, index) => {
    const name = targetsOf(rule).find((target) => leadsToPluginPolicy(withoutTablePrefix(target)));
    return name && index > after ? [{ name, from, index }] : [];
  });
  return jumps.at(-1);
}

/** The last jump to a policy chain that comes after a jump to a chain that passes the test. */
export function policyAfterChain(
  { table }: Refusal,
  hook: string,
  test: (name: string) => boolean,
): PolicyJump | undefined {
  const visited = new Set<string>();
  const leadsThere = (name: string): boolean => {
    if (visited.has(name)) return false;
    visited.add(name);
    return test(name) || (table.chain(name)?.rules.flatMap(targetsOf).some(leadsThere) ?? false);
  };

  for (const base of table.baseChains().filter((chain) => chain.base?.hook === hook)) {
    const entry = base.rules.findIndex((rule) => targetsOf(rule).some(leadsThere));
    if (entry >= 0) return lastPolicyJump(base, entry);
  }
  return undefined;
}

/** The last jump to a policy chain that the refused packet had still to pass. */
export function policyAfter(refusal: Refusal, hook: string): PolicyJump | undefined {
  const { chain, index } = refusal;
  return (
    lastPolicyJump(chain, index) ?? policyAfterChain(refusal, hook, (name) => name === chain.name)
  );
}

/** Whether the rules behind this one would accept the pod range, if they were reached. */
export function acceptsPodsAfter({ chain, index }: Refusal, range: string): boolean {
  const later = chain.rules.slice(index + 1);
  const targets = later.flatMap(targetsOf).map(withoutTablePrefix);
  return (
    PLUGINS.some(({ chains }) => chains?.forward && targets.includes(chains.forward)) ||
    ["source", "destination"].every((field) => later.some((rule) => accepts(rule, field, range)))
  );
}

function accepts({ matches, actions }: FirewallRule, field: string, range: string): boolean {
  const [match] = matches;
  if (matches.length !== 1 || match?.type !== "field" || match.negated) return false;
  const hasRange = match.values.some((value) => {
    return typeof value === "object" && "length" in value && formatNetwork(value) === range;
  });
  return match.field === field && hasRange && actions.some(({ type }) => type === "accept");
}
