// Commands and manifests are made from a step's data here, and nowhere else.
import { dump } from "js-yaml";
import { groupBy } from "../../../base/collections.ts";
import type { Step } from "../../../model/platform/change.ts";
import type {
  Assignments,
  ObjectOperation,
  Operation,
  Target,
} from "../../../model/platform/operation.ts";
import { kubectlFor } from "../commands.ts";
import { plainName, sh } from "../shell.ts";

export interface PrintedStep extends Step {
  readonly command?: string;
  readonly snippet?: string;
}

export function printStep({ text, command, nodes, snippet, disruptive }: Step): PrintedStep {
  return {
    text,
    command: typeof command === "object" ? printOperations([command].flat()) : command,
    nodes,
    snippet: typeof snippet === "object" ? printManifest(snippet) : snippet,
    disruptive,
  };
}

function printManifest(manifest: object): string {
  const options = { noArrayIndent: true, noRefs: true, lineWidth: -1, skipInvalid: true };
  return dump(manifest, options).trimEnd();
}

export function printOperations(operations: readonly Operation[]): string {
  // One command can label many objects.
  const commands = groupBy(operations, (operation) => {
    if (operation.type !== "label") return operation;
    return JSON.stringify({ ...operation, target: { ...operation.target, name: undefined } });
  });
  const printed = [...commands.values()].map((alike) => {
    const [first] = alike;
    if (first.type === "run")
      return first.into ? sh`${first.argv} > ${first.into}` : sh`${first.argv}`;
    const names = alike.flatMap((each) => ("target" in each && each.target.name) || []);
    return `${kubectlFor(first.target)} ${kubectlArguments(first, names.map(plainName))}`;
  });
  return printed.join(" && ");
}

function kubectlArguments(operation: ObjectOperation, names: readonly string[]): string {
  const { target } = operation;
  const objects = [plainName(target.type.toLowerCase()), ...names, ...selectorWords(target)];
  switch (operation.type) {
    case "delete":
      return sh`delete ${objects}`;
    case "rollout-restart":
      return sh`rollout restart ${objects}`;
    case "scale":
      return sh`scale ${objects} --replicas=${operation.replicas}`;
    case "patch": {
      const type = operation.patchType === "strategic" ? [] : [`--type=${operation.patchType}`];
      return sh`patch ${[...objects, ...type]} -p ${JSON.stringify(operation.patch)}`;
    }
    case "label": {
      const overwrite = operation.labels.some(([, value]) => value !== null) ? ["--overwrite"] : [];
      return sh`label ${[...overwrite, ...objects]} ${assignmentWords(operation.labels)}`;
    }
    case "set-env": {
      const container = operation.container ? ["-c", plainName(operation.container)] : [];
      const which = target.name ? [objects.join("/")] : objects;
      return sh`set env ${[...which, ...container]} ${assignmentWords(operation.variables)}`;
    }
  }
}

function selectorWords({ labels, node }: Target): string[] {
  return [
    ...(labels ? ["-l", assignmentWords(labels).join()] : []),
    ...(node ? ["--field-selector", `spec.nodeName=${plainName(node)}`] : []),
  ];
}

function assignmentWords(assignments: Assignments): string[] {
  return assignments.map(([key, value]) => {
    const name = key.split("/").map(plainName).join("/");
    return value === null ? `${name}-` : `${name}=${value}`;
  });
}
