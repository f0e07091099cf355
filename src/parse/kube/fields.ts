import type { Labels, ObjectReference, StatusCondition } from "../../model/facts/kube.ts";
import type { Stated } from "../../model/facts/source.ts";
import { parseTransport, type Transport } from "../../net/port.ts";
import type { Tree } from "../document/tree.ts";
import type { Reader } from "./reader.ts";

// Fields that several kinds have.

/** A parser that accepts only these words. */
export function oneOf<const T extends string>(...words: T[]): (text: string) => T | undefined {
  return (text) => words.find((word) => word === text);
}

/** Undefined when some may be missing, since rules conclude from a label's absence. */
export function labelsOf(metadata: Tree | undefined, reader: Reader): Labels | undefined {
  const isKnown = (metadata?.get("labels") ?? metadata)?.cut === false;
  return metadata && isKnown ? reader.labels(metadata.list("labels")) : undefined;
}

/** The `status` field of one of an object's conditions. */
export function conditionOf(tree: Tree, type: string): Tree | undefined {
  const conditions = tree.get("status")?.list("conditions");
  return conditions?.find((condition) => condition.textOf("type") === type)?.get("status");
}

export function readConditionMessages(tree: Tree, reader: Reader): void {
  for (const condition of tree.get("status")?.list("conditions") ?? []) {
    const message = condition.get("message");
    if (message?.text) reader.message(message.text, message.line);
  }
}

/** TCP is the default, unless the line that says otherwise may be missing. */
export function protocolOf(port: Tree): Transport | undefined {
  const text = port.textOf("protocol");
  if (text !== undefined) return parseTransport(text);
  return port.cut ? undefined : "tcp";
}

export function parseCount(text: string): number | undefined {
  return /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}

/** The labels that a selector asks for, on the line of the first. */
export function termsOf(
  selector: Tree | undefined,
  reader: Reader,
): Stated<ReadonlyMap<string, string>> | undefined {
  const first = selector?.children[0];
  if (!selector || !first) return undefined;
  const terms = selector.children.map(({ key, text = "" }) => {
    return [reader.intern(key), reader.intern(text)] as const;
  });
  return reader.stated(first, new Map(terms));
}

/** `usual`: leaves out those with this status. */
export function conditionsOf(
  tree: Tree,
  reader: Reader,
  usual?: string,
): StatusCondition[] | undefined {
  const all = tree.get("status")?.get("conditions")?.children;
  const unusual = all?.filter((condition) => condition.textOf("status") !== usual);
  return unusual?.flatMap((condition) => {
    const type = reader.intern(condition.textOf("type"));
    const status = reader.text(condition.get("status"));
    if (!type || !status) return [];
    const reason = reader.text(condition.get("reason"));
    const message = reader.sentence(condition.get("message"));
    return {
      source: status.source,
      line: status.line,
      type,
      status: status.value,
      reason,
      message,
    };
  });
}

/** The object that controls this one, and so is in its namespace. */
export function ownerOf(tree: Tree, reader: Reader): ObjectReference | undefined {
  const owners = tree.get("metadata")?.list("ownerReferences") ?? [];
  const owner = owners.find((each) => each.textOf("controller") === "true") ?? owners[0];
  const [type, name] = [owner?.textOf("kind"), owner?.textOf("name")];
  if (!type || !name) return undefined;
  return reader.once(`owner ${type}/${name}`, () => {
    return { type: reader.intern(type), name: reader.intern(name) };
  });
}
