import { applyPatch, type Operation } from "rfc6902";
import type { Json, JsonObject, PatchType } from "../../model/platform/operation.ts";

/** The lists that a strategic merge patch merges, with the keys that can identify their items. */
const MERGE_KEYS = new Map([
  ["containers", ["name"]],
  ["initContainers", ["name"]],
  ["env", ["name"]],
  ["ports", ["port", "containerPort"]],
]);

export function isJsonObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The patched document, or why the patch does not fit it. */
export function patched(document: JsonObject, type: PatchType, patch: Json): JsonObject | string {
  if (type !== "json") {
    const result = merged(document, patch, type === "strategic");
    return isJsonObject(result) ? result : "it is not an object";
  }
  if (!Array.isArray(patch) || !patch.every(isOperation)) return "it is not a list of operations";

  const copy = structuredClone(document);
  const operations = patch as unknown as Operation[];
  const failed = operations[applyPatch(copy, operations).findIndex(Boolean)];
  return failed ? `its "${failed.op}" of ${failed.path} fails on what was captured` : copy;
}

function isOperation(value: Json): boolean {
  if (!isJsonObject(value)) return false;
  const pointers =
    value.op === "move" || value.op === "copy" ? [value.path, value.from] : [value.path];
  return pointers.every((pointer) => typeof pointer === "string" && pointer.startsWith("/"));
}

function merged(old: Json | undefined, patch: Json, isStrategic: boolean): Json {
  if (!isJsonObject(patch)) return patch;
  const isKept = isJsonObject(old) && patch.$patch !== "replace";
  const fields = new Map(Object.entries(isKept ? old : {}));
  for (const [key, value = null] of Object.entries(patch)) {
    if (key.startsWith("$")) continue;
    const own = fields.get(key);
    const keys = isStrategic ? MERGE_KEYS.get(key) : undefined;
    if (value === null) fields.delete(key);
    else if (keys && Array.isArray(own) && Array.isArray(value))
      fields.set(key, mergedList(own, value, keys));
    else fields.set(key, merged(own, value, isStrategic));
  }
  return Object.fromEntries(fields);
}

function mergedList(old: Json[], patches: Json[], keys: readonly string[]): Json[] {
  const items = patches.filter(isJsonObject);
  if (items.some(({ $patch }) => $patch === "replace"))
    return items.filter(({ $patch }) => !$patch);

  const list = [...old];
  for (const item of items) {
    const key = keys.find((each) => each in item);
    const found = list.findIndex((own) => key && isJsonObject(own) && own[key] === item[key]);
    const index = found < 0 ? list.length : found;
    if (item.$patch === "delete") list.splice(index, 1);
    else list[index] = merged(list[index], item, true);
  }
  return list;
}

/** The paths of the fields that `document` has and `known` lacks. */
export function fieldsBeyond(
  known: Json | undefined,
  document: Json | undefined,
  path = "",
): string[] {
  if (document === undefined || document === null) return [];
  if (typeof document !== "object") return known === undefined ? [path] : [];
  if (Array.isArray(document)) {
    const items = Array.isArray(known) ? known : [];
    return document.flatMap((item, index) => {
      const isNamesake = (own: Json) =>
        isJsonObject(own) && isJsonObject(item) && own.name === item.name;
      const counterpart = isNamesake(items[index] ?? null) ? items[index] : items.find(isNamesake);
      return fieldsBeyond(counterpart ?? items[index], item, path);
    });
  }
  return Object.entries(document).flatMap(([key, value]) => {
    const own = isJsonObject(known) ? known[key] : undefined;
    return fieldsBeyond(own, value, path ? `${path}.${key}` : key);
  });
}
