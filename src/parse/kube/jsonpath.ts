import { readContainerExcerpt } from "../config/containers.ts";
import { collection, scalar, type Tree } from "../document/tree.ts";
import { parseNested } from "../document/yaml.ts";
import { YamlStream } from "../document/yaml-stream.ts";
import type { Format, LineParser, ParseContext } from "../format.ts";
import { Documents } from "./documents.ts";
import { onlyKind, onlyName, parseQuery } from "./kubectl.ts";
import { readObject } from "./objects.ts";
import { Reader } from "./reader.ts";

const CONTAINER_FIELDS = new Set(["image", "args", "command", "env"]);
const PLAIN_PATH = /^(?:\.\w+)+$/;

/** `-o jsonpath` with plain paths: fields of one named object, a container's, or a ConfigMap's file. */
export const jsonPathFormat: Format = {
  id: "kubectl-jsonpath",
  printedBy: (command) => parseQuery(command)?.output === "jsonpath",
  starts: () => false,
  continues: (line) => !/^[A-Z][a-z]* [a-z]/.test(line),
  open(context) {
    const reader = new Reader(context);
    const isFile = onlyKind(reader.query) === "ConfigMap";
    return isFile ? new YamlStream(context, new Documents(reader)) : fieldsParser(context, reader);
  },
};

function fieldsParser(context: ParseContext, reader: Reader): LineParser {
  const expressions = reader.query?.template.match(/\{[^{}]*\}/g) ?? [];
  const paths = expressions.map((text) => text.slice(1, -1)).filter((path) => path.startsWith("."));

  return {
    line(text, number) {
      const words = text.replace(/[⏎%]$/, "").match(/\S+/g) ?? [];
      if (words.length === 0) return;

      const fields =
        words.length === paths.length ? words.map((word) => fieldOf(word, number, context)) : [];
      if (!readFields(paths, fields, reader)) {
        context.notice(number, "This jsonpath output was not understood: send -o yaml instead.");
      }
    },
    end: () => reader.end(),
  };
}

function fieldOf(word: string, line: number, context: ParseContext): Tree {
  const text = scalar("", line, word);
  return (/^[[{]/.test(word) ? parseNested(text, context) : undefined) ?? text;
}

function readFields(paths: readonly string[], fields: readonly Tree[], reader: Reader): boolean {
  const line = fields[0]?.line ?? 0;
  const object = collection("", line, "map");
  const container = collection("", line, "map");
  for (const [index, field] of fields.entries()) {
    const path = paths[index] ?? "";
    field.key = path.slice(path.lastIndexOf(".") + 1);
    if (CONTAINER_FIELDS.has(field.key)) container.add(field);
    else if (PLAIN_PATH.test(path)) place(object, path.split(".").slice(1, -1), field);
  }
  object.cutEverywhere();
  container.cut = !container.get("args");

  const kind = onlyKind(reader.query);
  const name = onlyName(reader.query);
  const owner = kind === "Pod" ? { pod: name } : { workload: name };
  const readAsContainer = readContainerExcerpt(container, owner, reader.context);
  const hasFields = kind !== undefined && object.children.length > 0;
  return (hasFields && readObject(kind, object, reader) !== undefined) || readAsContainer;
}

function place(root: Tree, keys: readonly string[], field: Tree): void {
  let parent = root;
  for (const key of keys.slice(0, 10)) {
    const child = parent.get(key) ?? collection(key, field.line, "map");
    if (!parent.get(key)) parent.add(child);
    parent = child;
  }
  parent.add(field);
}
