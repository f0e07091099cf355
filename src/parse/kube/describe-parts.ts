import { splitAssignment } from "../config/flags.ts";
import type { Placed } from "../config/settings.ts";
import { collection, scalar, type Tree } from "../document/tree.ts";
import { type Field, itemsOf } from "./describe-outline.ts";

// Builders of a Tree from the fields of `describe`. Each gives nothing for a field not shown.

export type Part = Tree | undefined;

export function group(key: string, shape: "map" | "list", parts: readonly Part[]): Part {
  const present = parts.filter((part) => part !== undefined);
  return present[0] && collection(key, present[0].line, shape, present);
}

export function map(key: string, ...parts: Part[]): Part {
  return group(key, "map", parts);
}

/** An empty list when the field is there with no items. */
export function list(key: string, field: Field | undefined, items: readonly Part[]): Part {
  return field && (group(key, "list", items) ?? collection(key, field.line, "list"));
}

export function value(key: string, at: Placed | undefined, text = at?.text): Part {
  return at && text && text !== "<none>" && text !== "<unset>"
    ? scalar(key, at.line, text)
    : undefined;
}

export function texts(key: string, field: Field | undefined): Part {
  return list(
    key,
    field,
    itemsOf(field).map((item) => value("", item)),
  );
}

export function pairs(key: string, field: Field | undefined): Part {
  const entries = itemsOf(field).map(({ text, line }) => {
    const [name, content = ""] = splitAssignment(text);
    return scalar(name, line, content);
  });
  return field && collection(key, field.line, "map", entries);
}
