import { CORE_SCHEMA, load } from "js-yaml";
import type { Located } from "../model/facts/source.ts";
import type { Assignments, Json, Target } from "../model/platform/operation.ts";
import { baseName, isOperator, scanWords } from "../parse/command-line.ts";
import { splitAssignment } from "../parse/config/flags.ts";
import { splitOptions } from "../parse/kube/kubectl.ts";
import { type Action, type Change, ChangeError } from "./types.ts";

type Options = ReadonlyMap<string, string>;

/** Those that are read, or that do not bear on what the command does. */
const KNOWN_OPTIONS = new Set([
  ...["--namespace", "--selector", "--field-selector", "--patch", "--type", "--replicas"],
  ...["--containers", "--overwrite", "--output", "--context", "--kubeconfig", "--wait", "--force"],
  ...["--now", "--grace-period", "--ignore-not-found", "--timeout", "--all"],
]);
const PATCH_TYPES = ["strategic", "merge", "json"] as const;
/** How kubectl is started, beside by its own name. */
const WRAPPERS = new Set(["sudo", "k3s", "k0s", "microk8s"]);

/** What follows `kubectl`, if the command is one of its. */
export function kubectlWords(command: string): string[] | undefined {
  const words = scanWords(command).words.map(({ text }) => text);
  const start = words.findIndex((word) => !WRAPPERS.has(word));
  return /^(kubectl|oc)$/.test(baseName(words[start] ?? "")) ? words.slice(start + 1) : undefined;
}

/** What a kubectl command asks for. Throws ChangeError if kubectl would not take it. */
export function changesOfKubectl(command: string, at: Located): Change[] {
  if (scanWords(command).open)
    throw new ChangeError("A quotation mark in the command is not closed.");
  const words = kubectlWords(command);
  const actions = words ? actionsOf(words) : unknown("It is not a kubectl command.");
  return actions.map((action) => ({ ...action, at }));
}

function unknown(why: string): Action[] {
  return [{ type: "unknown", why }];
}

function actionsOf(words: readonly string[]): Action[] {
  if (words.some(isOperator))
    return unknown("Only one command at a time is modelled, without pipes.");
  const { options, operands } = splitOptions(
    words.map((word) => word.replace(/^(-c|--container)(?==|$)/, "--containers")),
  );
  const length = operands[0] === "set" || operands[0] === "rollout" ? 2 : 1;
  const verb = operands.slice(0, length).join(" ");
  const actionOn = actionOf(verb, options);
  if (!actionOn) {
    const advice = verb === "apply" ? " Give the manifest to --apply." : "";
    return unknown(`kubectl ${verb} is not modelled.${advice}`);
  }
  const stray = [...options.keys()].find((option) => !KNOWN_OPTIONS.has(option));
  if (stray) return unknown(`The option ${stray} is not modelled.`);

  const rest = operands.slice(length);
  const isAssignment = (word: string) => word.includes("=") || word.endsWith("-");
  const targets = targetsOf(
    rest.filter((word) => !isAssignment(word)),
    options,
  );
  if (!targets)
    return unknown("Only selectors of the forms key=value and spec.nodeName=NODE are modelled.");

  const pairs = rest.filter(isAssignment).map((word): [string, string | null] => {
    const [key, value] = splitAssignment(word);
    return value === undefined ? [key.slice(0, -1), null] : [key, value];
  });
  return targets.map((target) => actionOn(target, pairs));
}

type ActionOn = (target: Target, pairs: Assignments) => Action;

function actionOf(verb: string, options: Options): ActionOn | undefined {
  const container = options.get("--containers");
  switch (verb) {
    case "delete":
      return (target) => ({ type: "delete", target });
    case "rollout restart":
      return (target) => ({ type: "rollout-restart", target });
    case "label":
      return (target, labels) => ({ type: "label", target, labels });
    case "set env":
      return (target, variables) => {
        return {
          type: "set-env",
          target,
          variables,
          container: container === "*" ? undefined : container,
        };
      };
    case "scale":
      return (target) => ({ type: "scale", target, replicas: replicasIn(options) });
    case "patch":
      return (target) => ({ type: "patch", target, ...patchIn(options) });
    default:
      return undefined;
  }
}

function replicasIn(options: Options): number {
  const text = options.get("--replicas") ?? "";
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new ChangeError("kubectl scale needs a number, as in --replicas=3.");
}

function patchIn(options: Options) {
  const patchType = PATCH_TYPES.find((type) => type === (options.get("--type") ?? "strategic"));
  if (!patchType) throw new ChangeError("A patch's --type is strategic, merge or json.");

  const advice = `kubectl patch needs a patch in JSON or YAML, quoted as in -p '{"spec":{…}}'.`;
  let patch: unknown;
  try {
    // Through JSON, which refuses an alias that holds itself.
    patch = JSON.parse(JSON.stringify(load(options.get("--patch") ?? "", { schema: CORE_SCHEMA })));
  } catch {
    throw new ChangeError(advice);
  }
  if (typeof patch !== "object" || patch === null) throw new ChangeError(advice);
  return { patchType, patch: patch as Json };
}

/** From `TYPE NAME...`, `TYPE/NAME...` or `TYPE -l SELECTOR`. Undefined for other selectors. */
function targetsOf(operands: readonly string[], options: Options): Target[] | undefined {
  const namespace = options.get("--namespace");
  const [type = "", ...names] = operands;
  if (type.includes("/")) {
    return operands.map((operand) => {
      const [own = "", name = ""] = operand.split("/");
      return { type: own, name, namespace };
    });
  }
  if (names.length > 0) return names.map((name) => ({ type, name, namespace }));

  const [selector, fields] = [options.get("--selector"), options.get("--field-selector")];
  if (!type || !(selector || fields || options.has("--all")))
    throw new ChangeError("The kubectl command names no object. Give its kind and its name.");
  const terms = (selector?.split(",") ?? []).map((term) => /^([\w./-]+)==?([\w.-]*)$/.exec(term));
  const node = /^spec\.nodeName==?([^,]+)$/.exec(fields ?? "")?.[1];
  if (terms.includes(null) || (fields && !node)) return undefined;
  const labels = terms.map((term) => [term?.[1] ?? "", term?.[2] ?? ""] as const);
  return [{ type, namespace: namespace ?? "default", labels, node }];
}
