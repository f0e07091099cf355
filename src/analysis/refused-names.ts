// Quotes protect the shell, but not the program that gets the word: to kubectl, a node called
// `-lzq` is a label selector. So a command that holds such a name is left out, whichever rule made it.

import { sentences } from "../base/words.ts";
import { devicesOf } from "../model/query/cluster.ts";
import { derived, type Snapshot } from "../model/snapshot/snapshot.ts";
import { printStep } from "../rules/kit/fixes/print.ts";
import type { Command, Fix, FixStep } from "../rules/kit/rule.ts";
import { isPlainName, REFUSED_NAME, sh } from "../rules/kit/shell.ts";

const LEFT_OUT =
  "No command is given, because it would hold a name from the input that is not valid.";
const NAMED_KINDS = ["node", "service", "pod", "workload", "traffic-route", "gateway"] as const;
const WORD_CHARACTER = /[\w-]/;

/** Each invalid name, as it is and as it would stand within quotes of the shell or of JSON. */
const refusedSpellings = derived((snapshot: Snapshot): readonly string[] => {
  const refused = new Set<string>();
  const consider = (name: string | undefined) => {
    if (name && !isPlainName(name)) refused.add(name);
  };
  for (const kind of NAMED_KINDS) {
    for (const { name, namespace } of snapshot.facts(kind)) [name, namespace].forEach(consider);
  }
  for (const host of snapshot.hosts) {
    if (host.named) consider(host.name);
    for (const device of devicesOf(host).keys()) consider(device);
  }
  return [...refused].flatMap((name) => {
    const quoted = [name, JSON.stringify(name).slice(1, -1)].map((text) => sh`${[text]}`);
    return [name, ...quoted.map((text) => text.replace(/^'(.*)'$/, "$1"))];
  });
});

/** Whether the name stands there by itself, and not within a longer word. */
function holds(text: string, name: string): boolean {
  const pieces = text.split(name);
  return pieces.slice(1).some((after, index) => {
    const neighbours = (pieces[index] ?? "").slice(-1) + after.slice(0, 1);
    return !WORD_CHARACTER.test(neighbours);
  });
}

function isSafe(snapshot: Snapshot, text: string | undefined): boolean {
  if (text === undefined) return true;
  return (
    !text.includes(REFUSED_NAME) && !refusedSpellings(snapshot).some((name) => holds(text, name))
  );
}

export function safeCommands(snapshot: Snapshot, commands: readonly Command[]): Command[] {
  return commands.filter(({ command }) => isSafe(snapshot, command));
}

export function safeFix(snapshot: Snapshot, fix: Fix): Fix {
  const safeStep = (step: FixStep): FixStep => {
    const { command, snippet } = printStep(step);
    if (isSafe(snapshot, command) && isSafe(snapshot, snippet)) return step;
    return { text: sentences(step.text, LEFT_OUT), disruptive: step.disruptive };
  };
  return {
    ...fix,
    steps: fix.steps.map(safeStep),
    alternatives: fix.alternatives?.map((other) => ({
      ...other,
      steps: other.steps.map(safeStep),
    })),
    verify: isSafe(snapshot, fix.verify?.command) ? fix.verify : undefined,
  };
}
