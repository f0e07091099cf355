import {
  type Action,
  type Change,
  ChangeError,
  changesOfKubectl,
  changesOfManifest,
  kubectlWords,
  typedAt,
} from "../../change/index.ts";
import type { Located } from "../../model/facts/source.ts";
import { scanWords } from "../../parse/command-line.ts";
import type { FixStep } from "../../rules/kit/rule.ts";

const ONLY_READS = /^(journalctl |nc -z|kubectl (-n \S+ )?(get|describe|logs) )/;

/** What a fix's steps do. A command is read as it is printed, so the two cannot differ. */
export function changesOfSteps(steps: readonly FixStep[], name: string): Change[] {
  return steps.flatMap((step, index) => {
    const at = typedAt(`(${name}, step ${index + 1})`, step.command ?? step.text);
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
  if (effect) return effect.map((action) => placed(action, at));
  const unknown = (why: string): Change[] => [{ type: "unknown", at, why }];
  if (snippet?.startsWith("apiVersion:")) return changesOfManifest(snippet, at);
  if (!command) return unknown("This step is given only in words.");
  if (ONLY_READS.test(command))
    return unknown("What follows from this output is up to its reader.");
  if (kubectlWords(command)) return partsOf(command).flatMap((part) => changesOfKubectl(part, at));
  if (!nodes?.length) return unknown("The input does not show on which nodes this step runs.");
  return nodes.map((node) => ({ type: "node-command", at, node, command }));
}

/** What an effect adds to the cluster stands at the step that adds it. */
function placed(action: Action, at: Located): Change {
  if (action.type !== "apply") return { ...action, at };
  const facts = action.facts.map((fact) => ({ ...fact, source: at.source, line: at.line }));
  return { type: "apply", facts, at };
}

function partsOf(command: string): string[] {
  const joints = scanWords(command).words.filter(({ offset }) => command.startsWith("&& ", offset));
  const starts = [0, ...joints.map(({ offset }) => offset + "&&".length)];
  return starts.map((start, index) => command.slice(start, joints[index]?.offset).trim());
}
