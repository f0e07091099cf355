import {
  type Action,
  type Change,
  ChangeError,
  type ChangeOf,
  changesOfKubectl,
  changesOfManifest,
  kubectlWords,
  typedAt,
} from "../../change/index.ts";
import type { Located } from "../../model/facts/source.ts";
import { printStep } from "../../rules/kit/fixes/print.ts";
import type { FixStep } from "../../rules/kit/rule.ts";

const ONLY_READS = /^(journalctl |nc -z|kubectl (-n \S+ )?(get|describe|logs) )/;

/** What a fix's steps do, from the data that their commands are printed from. */
export function changesOfSteps(steps: readonly FixStep[], name: string): Change[] {
  return steps.flatMap((step, index) => {
    const at = typedAt(`(${name}, step ${index + 1})`, printStep(step).command ?? step.text);
    try {
      return changesOfStep(step, at);
    } catch (error) {
      // A placeholder can make a command malformed.
      if (!(error instanceof ChangeError)) throw error;
      return { type: "unknown", at, why: error.message };
    }
  });
}

function changesOfStep({ effect, command, snippet, nodes }: FixStep, at: Located): Change[] {
  const unknown = (why: string): Change[] => [{ type: "unknown", at, why }];
  const onNodes = (command: ChangeOf<"node-command">["command"]): Change[] => {
    if (!nodes?.length) return unknown("The input does not show on which nodes this step runs.");
    return nodes.map((node) => ({ type: "node-command", at, node, command }));
  };

  if (effect) return effect.map((action) => placed(action, at));
  if (typeof snippet === "object") return changesOfManifest(snippet, at);
  if (!command) return unknown("This step is given only in words.");
  if (typeof command === "string") {
    if (ONLY_READS.test(command))
      return unknown("What follows from this output is up to its reader.");
    // Text is read as `--run` reads it, so that no harmful command is offered untried.
    return kubectlWords(command) ? changesOfKubectl(command, at) : onNodes(command);
  }

  const operations = [command].flat();
  const programs = operations.filter((operation) => operation.type === "run");
  return [
    ...operations.flatMap((operation) => (operation.type === "run" ? [] : { ...operation, at })),
    ...(programs.length > 0 ? onNodes(programs) : []),
  ];
}

/** What an effect adds to the cluster stands at the step that adds it. */
function placed(action: Action, at: Located): Change {
  if (action.type !== "apply") return { ...action, at };
  const facts = action.facts.map((fact) => ({ ...fact, source: at.source, line: at.line }));
  return { type: "apply", facts, at };
}
