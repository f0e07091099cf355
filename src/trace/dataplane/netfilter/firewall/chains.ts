import type {
  Action,
  Chain,
  FirewallRule,
  FirewallTable,
} from "../../../../model/facts/firewall.ts";
import type { Located, Stated } from "../../../../model/facts/source.ts";
import { derivedBy } from "../../../../model/snapshot/snapshot.ts";
import type { Question } from "../../../engine/run.ts";
import { jumpsTooOften } from "../state.ts";
import { candidateRules } from "./chain-index.ts";
import { ABSENT } from "./fields.ts";
import { changeMark } from "./marks.ts";
import { testMatch } from "./matches.ts";
import { heedsChain, isPolicyChain, policyOfChain, policyOfJump } from "./policy-chains.ts";
import { isQuestion, lookUpSet } from "./sets.ts";
import { enforceFromObjects, isStalePolicyChain } from "./unmodelled.ts";
import type { Visit } from "./visit.ts";

/** A chain that is attached to a hook. */
export interface BaseChain {
  readonly table: FirewallTable;
  readonly chain: Chain;
  readonly priority: number;
  readonly type: "filter" | "nat" | "route";
}

/** What ends a base chain: accept, drop, reject or a translation. */
export interface Verdict {
  readonly action: Action;
  readonly table: FirewallTable;
  readonly chain: Chain;
  /** The rule, or the chain's own line when its policy decided. */
  readonly at: Located;
  readonly rule?: FirewallRule;
  /** The network policy whose own chain decided. */
  readonly policy?: Stated<string>;
  /** The network policies that the deciding chain had tried. */
  readonly tried?: readonly Stated<string>[];
}

interface Walk {
  readonly visit: Visit;
  readonly base: BaseChain;
  /** How many jumps led here. The kernel refuses rules that loop, but a paste may hold them. */
  depth: number;
  /** The network policies whose chains were entered so far. */
  readonly policies: Stated<string>[];
}

type Position = Pick<Verdict, "chain" | "at" | "rule">;

/** "return" leaves the current chain. Undefined goes on to the next rule. */
type Result = Verdict | "return" | undefined;

const DEEPEST_JUMP = 64;

/** A table makes a short chain anew each time, and every packet enters the same few. */
const chainNamed = derivedBy((table: FirewallTable, name: string) => {
  return { chain: table.chain(name), isOfPolicy: isPolicyChain(name) };
});

export function runBaseChain(visit: Visit, base: BaseChain): Verdict {
  const { table, chain } = base;
  const verdict = walkChain({ visit, base, depth: 0, policies: [] }, chain);
  if (verdict) return verdict;

  if (!chain.policy && table.backend !== "nftables") {
    const reason = `The policy of chain ${chain.name} on ${visit.host.name} was not captured (iptables-save).`;
    if (!visit.run.doubt("filter", { reason, evidence: [chain] })) {
      return { action: { type: "drop" }, table, chain, at: chain };
    }
  }
  const policy = heedsChain(visit.run, chain.name) ? chain.policy : undefined;
  return { action: { type: policy ?? "accept" }, table, chain, at: chain };
}

export function describeChain(table: FirewallTable, chain: Chain): string {
  return `chain ${chain.name} (${table.backend}, table ${table.name})`;
}

function walkChain(walk: Walk, chain: Chain): Verdict | undefined {
  const { run, host } = walk.visit;
  if (!chain.whole) {
    const reason = `Some rules of ${describeChain(walk.base.table, chain)} on ${host.name} were not captured.`;
    run.gap("filter", { reason, evidence: [chain] });
  }

  let result: Result;
  const { rules } = chain;
  for (const position of candidateRules(rules, run.packet.flow)) {
    const rule = rules[position];
    if (!rule || rule.actions.length === 0 || !ruleMatches(walk, chain, rule, position)) continue;

    result = performAll(walk, rule.actions, { chain, rule, at: chain.locate(position) });
    if (result) break;
  }
  return result === "return" ? undefined : result;
}

function ruleMatches(walk: Walk, chain: Chain, rule: FirewallRule, position: number): boolean {
  const { visit, base } = walk;
  const { run } = visit;
  let question: Question | undefined;
  let byChance = false;
  for (const match of rule.matches) {
    const truth = testMatch(visit, base.table, match);
    if (truth === false) return false;
    if (truth !== true) question ??= truth;
    if (match.type === "random" && match.probability < 1) byChance = true;
  }

  if (question) {
    const at = chain.locate(position);
    const key = `${at.source.path}:${at.line} ${visit.hook} ${run.packet.role} ${run.inTunnel}`;
    const evidence = [at, ...(question.evidence ?? [])];
    if (run.doubt("filter", { ...question, evidence }, key) !== usuallyMatches(rule)) return false;
  }
  return !byChance || run.pick([true, false]) === true;
}

/** Which side of a doubt is shown. A bare ACCEPT in `iptables -L` is nearly always the one for lo. */
function usuallyMatches({ matches, actions }: FirewallRule): boolean {
  const onlyHidden = matches.every((match) => match.type !== "unknown" && match.type !== "ipset");
  if (!onlyHidden || !matches.some((match) => match.type === "hidden-interfaces")) return false;
  return matches.length > 1 || actions[0]?.type !== "accept";
}

function performAll(walk: Walk, actions: readonly Action[], position: Position): Result {
  for (const action of actions) {
    const result = perform(walk, action, position);
    if (result) return result;
  }
  return undefined;
}

function perform(walk: Walk, action: Action, position: Position): Result {
  const { run, host } = walk.visit;
  switch (action.type) {
    case "return":
      return "return";
    case "jump":
      return enterChain(walk, action.chain, position);
    case "goto":
      return enterChain(walk, action.chain, position) ?? "return";
    case "map":
      return followMap(walk, action, position);
    case "set-mark":
    case "save-mark":
    case "restore-mark":
      changeMark(run, action, position.at);
      return undefined;
    case "notrack":
      if (run.packet.tracking) return undefined;
      run.packet.tracking = "untracked";
      run.step("mark", "A rule exempts the packet from connection tracking, and so from NAT.", [
        position.at,
      ]);
      return undefined;
    case "drop":
    case "reject":
      if (!heedsChain(run, position.chain.name)) return undefined;
      if (isStalePolicyChain(walk.visit, position.chain.name)) return undefined;
      return { action, table: walk.base.table, ...position };
    case "remember":
      run.sticky ||= walk.base.type === "nat";
      return undefined;
    case "unknown":
      run.gap("filter", {
        reason: `A rule on ${host.name} does "${action.what}", which is not modelled.`,
        evidence: [position.at],
        cause: "not-modelled",
      });
      return undefined;
    default:
      return { action, table: walk.base.table, ...position };
  }
}

function enterChain(walk: Walk, name: string, { at, rule }: Position): Verdict | undefined {
  const { run, host } = walk.visit;
  const { chain, isOfPolicy } = chainNamed(walk.base.table, name);
  if (!chain) {
    const reason = `A rule on ${host.name} continues in chain ${name}, which was not captured.`;
    run.gap("filter", { reason, evidence: [at] });
    return undefined;
  }
  if (walk.depth > DEEPEST_JUMP || jumpsTooOften(run)) {
    const reason = `The rules of ${host.name} loop, or branch too often to follow, at chain ${name}.`;
    run.giveUp("filter", { reason, evidence: [at], cause: "not-modelled" });
  }

  if (isStalePolicyChain(walk.visit, name)) enforceFromObjects(walk.visit, name);
  run.aside("filter", `Continues in chain ${name}.`, [at]);
  const policy = policyOfJump(rule, at) ?? (isOfPolicy ? policyOfChain(chain) : undefined);
  if (policy) walk.policies.push(policy);
  const earlier = walk.policies.length;

  walk.depth++;
  const verdict = walkChain(walk, chain);
  walk.depth--;
  if (verdict?.chain !== chain || !isOfPolicy) return verdict;
  return { ...verdict, policy, tried: walk.policies.slice(earlier) };
}

function followMap(walk: Walk, action: Extract<Action, { type: "map" }>, from: Position): Result {
  const { visit, base } = walk;
  const { run } = visit;
  const map = typeof action.map === "string" ? base.table.set(action.map) : action.map;
  const found =
    action.key === "random" && map?.whole
      ? run.pick([...map.elements()])
      : lookUpSet(visit, base.table, action.map, action.key === "random" ? [] : action.key);

  if (isQuestion(found)) {
    run.gap("filter", { ...found, evidence: [from.at] });
    return undefined;
  }
  if (found === ABSENT || !found?.action) return undefined;
  // An element that is written in place has its rule's line.
  const at = typeof action.map === "string" ? found : from.at;
  return perform(walk, found.action, { ...from, at });
}
