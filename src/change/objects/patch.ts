import { unique } from "../../base/collections.ts";
import { listOf } from "../../base/words.ts";
import type { Fact } from "../../model/facts/fact.ts";
import type { ConfigMap, Workload } from "../../model/facts/kube.ts";
import { type Located, stated } from "../../model/facts/source.ts";
import type { Json, JsonObject } from "../../model/platform/operation.ts";
import { jsonFormat } from "../../parse/kube/document-formats.ts";
import type { Simulation } from "../simulation.ts";
import { readAs } from "../sources.ts";
import type { ChangeOf, Effect } from "../types.ts";
import { sameValue, withDifference } from "../values.ts";
import { admit } from "./apply.ts";
import { documentOf } from "./documents.ts";
import { fieldsBeyond, isJsonObject, patched } from "./merge-patch.ts";
import { isObjectFact, type ObjectFact, titleOf, typeOf } from "./names.ts";

export type Patch = Pick<ChangeOf<"patch">, "at" | "patchType" | "patch">;

export function readDocument(document: JsonObject, at: Located): Fact[] {
  return readAs(jsonFormat, JSON.stringify(document, null, 1).split("\n"), at);
}

function valueAt(document: Json | undefined, path: string): Json | undefined {
  return path
    .split(".")
    .reduce((value, key) => (isJsonObject(value) ? value[key] : undefined), document);
}

/** The object after a patch. Undefined if that is not known, which is then listed. */
export function patchObject(
  simulation: Simulation,
  live: ObjectFact,
  change: Patch,
): ObjectFact | undefined {
  const { at, patchType, patch } = change;
  const cannot = (text: string) => void simulation.cannotModel(at, text);
  if (live.kind === "config-map")
    return patchConfigMap(live, change) ?? cannot("Only a patch of its data is modelled.");

  const document = documentOf(live);
  if (!document) return cannot(`A patch of a ${typeOf(live)} is not modelled. Apply its manifest.`);
  const result = patched(document, patchType, patch);
  if (typeof result === "string")
    return cannot(`The patch of ${titleOf(live)} is not made: ${result}.`);

  const unshown = unshownParts(live).find((path) => {
    return !sameValue(valueAt(document, path), valueAt(result, path));
  });
  if (unshown)
    return cannot(
      `The input does not show ${unshown} of ${titleOf(live)}. Capture it with -o yaml.`,
    );

  const [before, after] = [document, result].map((each) => {
    return readDocument(each, at)
      .filter(isObjectFact)
      .find(({ kind }) => kind === live.kind);
  });
  if (!before || after?.name !== live.name) return cannot(`The patch leaves no ${titleOf(live)}.`);

  const unread = unique(fieldsBeyond(documentOf(after), result));
  if (unread.length > 0) cannot(`deadhop does not model ${listOf(unread)}.`);
  return admit(simulation, withDifference(live, before, after), live);
}

/** Where a patch would be merged with values that are not known. */
function unshownParts(live: ObjectFact): string[] {
  if (live.kind === "workload") return live.template?.containers ? [] : ["spec.template"];
  if (live.kind !== "service") return [];
  return [...(live.selector ? [] : ["spec.selector"]), ...(live.ports ? [] : ["spec.ports"])];
}

/** The keys that a patch of a ConfigMap sets or removes. */
export function patchedData({ patch }: Patch): JsonObject | undefined {
  const data = valueAt(patch, "data");
  return isJsonObject(data) ? data : undefined;
}

export function readData(name: string, data: JsonObject, at: Located): Fact[] {
  return readDocument({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data }, at);
}

function patchConfigMap(live: ConfigMap, change: Patch): ConfigMap | undefined {
  const data = patchedData(change);
  const read =
    data && readData(live.name, data, change.at).find((fact) => fact.kind === "config-map");
  if (!data || !read) return undefined;
  const kept = [...live.settings].filter(([key]) => !(key in data));
  return {
    ...live,
    source: read.source,
    line: read.line,
    settings: new Map([...kept, ...read.settings]),
  };
}

/** `kubectl set env`, as a patch. */
export function variablesPatch(workload: Workload, change: ChangeOf<"set-env">): Patch {
  const env = change.variables.map(([name, value]): JsonObject => {
    return value === null ? { name, $patch: "delete" } : { name, value, valueFrom: null };
  });
  const named = (workload.template?.containers ?? []).filter(({ name, role }) => {
    return change.container === undefined ? role === "main" : name === change.container;
  });
  const listed = (isMain: boolean) => {
    return named
      .filter(({ role }) => (role === "main") === isMain)
      .map(({ name }) => ({ name, env }));
  };
  const spec = { template: { spec: { containers: listed(true), initContainers: listed(false) } } };
  const patch = { spec: workload.type === "CronJob" ? { jobTemplate: { spec } } : spec };
  return { at: change.at, patchType: "strategic", patch };
}

export function relabelled(
  simulation: Simulation,
  live: ObjectFact,
  { at, labels }: ChangeOf<"label">,
): ObjectFact | undefined {
  if (!live.labels) {
    simulation.cannotModel(at, `The input does not show the labels of ${titleOf(live)}.`);
    return undefined;
  }
  const all = new Map(live.labels);
  for (const [key, value] of labels) {
    if (value === null) all.delete(key);
    else all.set(key, stated(at, value));
  }
  return { ...live, source: at.source, line: at.line, labels: all };
}

export function effectOf(at: Located, before: ObjectFact, after: ObjectFact | undefined): Effect[] {
  return after && !sameValue(before, after) ? [{ at, before, after }] : [];
}
