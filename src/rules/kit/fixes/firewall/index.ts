// No fix here accepts a packet ahead of a chain that enforces NetworkPolicy.

import { groupBy, type NonEmpty, unique, uniqueBy } from "../../../../base/collections.ts";
import { sentences } from "../../../../base/words.ts";
import type { Operation } from "../../../../model/platform/operation.ts";
import { acceptsPodsAfter, policyAfter, policyAfterChain } from "../../checks/chain-order.ts";
import type { FilterHook, Refusal } from "../../checks/firewall-probe.ts";
import { namesOf, whereOf } from "../../checks/hosts.ts";
import { scopeOf } from "../../checks/rule-scope.ts";
import type { Command, FixStep } from "../../rule.ts";
import { run } from "../../shell.ts";
import { printOperations, printStep } from "../print.ts";
import { runOn } from "../ways.ts";
import { type Editor, editorOf, type RulePosition } from "./editors.ts";
import {
  firewallCmd,
  forwardThrough,
  type Manager,
  managerOf,
  managerOfChain,
  openThrough,
  ownerOf,
  zoneOf,
} from "./managers.ts";
import type { Firewall, Opening, Traffic } from "./types.ts";

export type { Firewall, Opening, Port } from "./types.ts";

const PLACEHOLDERS = {
  POD_CIDR: "the cluster's pod range",
  NODE_CIDR: "the nodes' network",
  ZONE: "the zone that firewall-cmd --get-active-zones shows for the node's network card",
  NUMBER: "the number that the listing gives the quoted rule",
  RICH_RULE: "that rule as listed, in quotes,",
};

function step(aim: string, operations: readonly Operation[]): FixStep {
  const command = uniqueBy(operations, (operation) => JSON.stringify(operation));
  const words = printOperations(command).split(/[ =']/);
  const unknown = Object.entries(PLACEHOLDERS)
    .filter(([word]) => words.includes(word))
    .map(([word, meaning]) => `Put ${meaning} in place of ${word}.`);
  return { text: sentences(aim, ...unknown), command: command.length > 0 ? command : undefined };
}

function byHand(editor: Editor, where: string, change: FixStep): FixStep[] {
  const listing = { text: `On ${where}, list the chain with its numbers.`, command: editor.list };
  const lasting = `Make the same change in whatever restores the rules at boot, such as ${editor.bootFiles}.`;
  return [
    ...(printStep(change).command?.includes("NUMBER") ? [listing] : []),
    change,
    { text: lasting, effect: [] },
  ];
}

/** The steps for each group of hosts that need the same ones: rule numbers and zones can differ. */
export function stepsByHost<T extends Firewall>(
  seen: readonly T[],
  stepsOf: (first: T, ofHost: readonly T[], where: string) => FixStep[],
): FixStep[] {
  const build = (ofHost: NonEmpty<T>, where: string) => stepsOf(ofHost[0], ofHost, where);
  const hosts = [...groupBy(seen, ({ host }) => host).values()];
  const alike = groupBy(hosts, (ofHost) => JSON.stringify(build(ofHost, "")));
  return [...alike.values()].flatMap((group) => {
    return runOn(namesOf(group.flat()), build(group[0], whereOf(group.flat())));
  });
}

/** The host's manager, unless what it accepts would skip a policy chain. */
function managerBehindPolicy(firewall: Firewall, hook: FilterHook): Manager | undefined {
  const { refusal } = firewall;
  const manager = managerOf(firewall);
  const isManagers = (name: string): boolean => managerOfChain(name) === manager;
  return manager && refusal && policyAfterChain(refusal, hook, isManagers) ? undefined : manager;
}

/** For a policy or a catch-all that stops all pod traffic. */
export function acceptForwarded(firewall: Firewall, where: string, range: string): FixStep[] {
  const { refusal } = firewall;
  const manager = managerBehindPolicy(firewall, "forward");
  const aim = `On ${where}, let the pod range be forwarded.`;
  if (manager) return [step(aim, forwardThrough(manager, range))];

  const traffic = [{ from: range }, { to: range }];
  const hidesRules = refusal?.chain.base && refusal.index < refusal.chain.rules.length - 1;
  if (!hidesRules) return letThrough(refusal, "forward", traffic, { aim, where });

  const missing = acceptsPodsAfter(refusal, range) ? [] : traffic;
  return move(refusal, "forward", missing, { place: "end", where });
}

export function openPorts(
  firewall: Firewall,
  where: string,
  openings: readonly Opening[],
): FixStep[] {
  const { refusal } = firewall;
  const fromPods = openings.some((opening) => opening.fromPods);
  const manager = fromPods ? managerBehindPolicy(firewall, "input") : managerOf(firewall);
  const isAimed = scopeOf(refusal?.rule) !== undefined;
  const which = unique(openings.map(({ port }) => port)).length === 1 ? "the port" : "the ports";
  const aim = isAimed
    ? `On ${where}, narrow that rule with an exception for the cluster. To delete it would open ${which} to everyone.`
    : `On ${where}, open ${which} to the cluster only.`;

  if (!manager) return letThrough(refusal, "input", openings, { aim, where });
  const commands = openings.flatMap((each) => openThrough(manager, firewall, each, isAimed));
  const caution =
    manager === "firewalld" &&
    "The change applies at once. A reload is not needed, and can remove the rules for host ports.";
  return [step(sentences(aim, caution), commands)];
}

/** For a port that the host's firewall also keeps it from dialling on other nodes. */
export function allowOutgoing(refusal: Refusal, where: string, opening: Opening): FixStep[] {
  const { protocol, port, from: to } = opening;
  const aim = `On ${where}, let the node connect to port ${port} on the other nodes.`;
  if (port && managerOf({ host: refusal.host, refusal }) === "ufw") {
    return [step(aim, [run`ufw prepend allow out to ${to} port ${port} proto ${protocol}`])];
  }
  return letThrough(refusal, "output", [{ to, protocol, port }], { aim, where });
}

/** Lets traffic past the refusal, as late as can be. */
function letThrough(
  refusal: Refusal | undefined,
  hook: FilterHook,
  traffic: readonly Traffic[],
  { aim, where }: { aim: string; where: string },
): FixStep[] {
  const policy = refusal && policyAfter(refusal, hook);
  if (policy && policy.from.name === refusal.chain.name) {
    const isLast = policy.index === refusal.chain.rules.length - 1;
    // Further down, a rule for one port would stand behind rules that accept that port.
    const place = scopeOf(refusal.rule) && !isLast ? policy.index + 1 : "end";
    return move(refusal, hook, traffic, { place, where });
  }

  const editor = editorOf(refusal, hook);
  const place = refusal?.rule ? refusal.index : "end";
  const commands = traffic.map((each) => editor.add(each, policy ? "return" : "accept", place));
  const why =
    policy && `The packets return from this chain, so that ${policy.name} still judges them.`;
  return byHand(editor, where, step(sentences(aim, why), commands));
}

/** Adds the rule further down before it deletes it, so that the host is never without it. */
function move(
  refusal: Refusal,
  hook: FilterHook,
  traffic: readonly Traffic[],
  { place, where }: { place: RulePosition; where: string },
): FixStep[] {
  const editor = editorOf(refusal, hook);
  const policy = policyAfter(refusal, hook);
  const target = place === "end" ? `to the end of ${refusal.chain.name}` : `below ${policy?.name}`;
  const aim = sentences(
    `On ${where}, move that rule ${target}${traffic.length > 0 ? ", and accept the cluster's traffic just ahead of it" : ""}.`,
    policy && `To accept anything above ${policy.name} would switch NetworkPolicy off.`,
  );

  const placeOf = (offset: number): RulePosition => (place === "end" ? place : place + offset);
  const accepts = traffic.map((each) => editor.add(each, "accept", place));
  const copy = editor.copy(placeOf(accepts.length));
  if (copy) return byHand(editor, where, step(aim, [...accepts, copy, editor.remove]));

  const retype = "Add the rule again there, exactly as it is quoted in the evidence.";
  return [
    ...(accepts.length > 0
      ? [step(aim, accepts), { text: retype }]
      : [{ text: `${aim} ${retype}` }]),
    ...byHand(editor, where, step("Delete the rule from its old place.", [editor.remove])),
  ];
}

/** For a rule that singles out some of the forwarded traffic. */
export function deleteRule(firewall: Firewall, where: string): FixStep[] {
  const aim = `On ${where}, delete that rule.`;
  const owner = ownerOf(firewall);
  const chain = firewall.refusal?.chain.name ?? "";
  if (owner === "ufw" && chain.includes("-user-")) {
    return [
      { text: `On ${where}, list ufw's rules.`, command: "ufw status numbered" },
      step(aim, [run`ufw delete NUMBER`]),
    ];
  }
  if (owner === "firewalld") return deleteFromFirewalld(firewall, where);

  const editor = editorOf(firewall.refusal, "forward");
  const bootFiles = owner === "ufw" ? "before.rules or after.rules in /etc/ufw" : editor.bootFiles;
  return byHand({ ...editor, bootFiles }, where, step(aim, [editor.remove]));
}

function deleteFromFirewalld(firewall: Firewall, where: string): FixStep[] {
  const chain = firewall.refusal?.chain.name ?? "";
  if (chain.endsWith("_direct")) {
    const text = `On ${where}, delete that rule: give its line in this listing to firewall-cmd --direct --remove-rule, once without and once with --permanent.`;
    return [{ text, command: "firewall-cmd --direct --get-all-rules" }];
  }
  const policy = /FWD_policy_([\w-]+?)(?:_(?:pre|deny|post))?$/.exec(chain)?.[1];
  const holder = policy ? `--policy=${policy}` : `--zone=${zoneOf(firewall)}`;
  return [
    step(`On ${where}, find the rich rule that it comes from.`, [
      run`firewall-cmd ${[holder]} --list-rich-rules`,
    ]),
    step("Delete that rule.", firewallCmd([holder, "--remove-rich-rule=RICH_RULE"])),
  ];
}

export function listChain({ refusal }: Firewall, on: string, hook: FilterHook): Command {
  const isManaged = refusal?.table.name === "firewalld";
  return {
    on,
    command: isManaged ? "firewall-cmd --list-all-zones" : editorOf(refusal, hook).list,
  };
}

export function dumpFirewall(on: string): Command {
  return { on, command: "iptables-save -c; iptables-legacy-save -c; nft list ruleset" };
}
