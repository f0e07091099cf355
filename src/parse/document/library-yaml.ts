import { FAILSAFE_SCHEMA, load } from "js-yaml";
import { collection, DEEPEST, type Lines, scalar, type Tree } from "./tree.ts";

/** A document that is refused, not merely damaged. */
export class LimitError extends Error {}

/** What js-yaml composed, and the index of the line on which it stopped. */
interface Composed {
  readonly value: unknown;
  readonly end: number;
}

const BLOCK_HEADER = /[|>][-+\d]{0,2}$/;

/** Any valid YAML, through js-yaml. Undefined when it is not valid. */
export function libraryYaml(lines: Lines, aliasLimit: number): Tree | undefined {
  const parts = new Map<unknown, Composed[]>();
  const open: Composed[][] = [];
  let value: unknown;
  try {
    value = load(`${lines.texts.join("\n")}\n`, {
      schema: FAILSAFE_SCHEMA,
      json: true,
      listener(event, state) {
        if (event === "open") {
          open.push([]);
          return;
        }
        const inner = open.pop() ?? [];
        const result: unknown = state.result;
        if (isCollection(result) && !parts.has(result)) parts.set(result, inner);

        // A block value is composed twice, and the inner time ends nearer to its text.
        const wrapped = inner.length === 1 && inner[0]?.value === result ? inner[0] : undefined;
        open.at(-1)?.push(wrapped ?? { value: result, end: state.line });
      },
    });
  } catch {
    return undefined;
  }
  return new Converter(lines, parts, aliasLimit).convert("", { value, end: 0 }, 0, 0);
}

function isCollection(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

class Converter {
  private readonly lines: Lines;
  private readonly parts: ReadonlyMap<unknown, Composed[]>;
  private readonly aliasLimit: number;
  private readonly seen = new Set<object>();
  private aliases = 0;

  constructor(lines: Lines, parts: ReadonlyMap<unknown, Composed[]>, aliasLimit: number) {
    this.lines = lines;
    this.parts = parts;
    this.aliasLimit = aliasLimit;
  }

  convert(key: string, { value, end }: Composed, index: number, depth: number): Tree {
    const line = this.lines.numbers[index] ?? this.lines.numbers.at(-1) ?? 0;
    if (!isCollection(value)) {
      const tree = scalar(key, line, typeof value === "string" ? value : undefined);
      if (tree.text?.includes("\n")) tree.textLines = this.textLines(index, end);
      return tree;
    }

    if (depth > DEEPEST) throw new LimitError(`it is nested more than ${DEEPEST} deep`);
    if (this.seen.has(value) && ++this.aliases > this.aliasLimit) {
      throw new LimitError(`it expands more than ${this.aliasLimit} aliases`);
    }
    this.seen.add(value);

    return Array.isArray(value)
      ? collection(key, line, "list", this.items(value, index, depth + 1))
      : collection(key, line, "map", this.entries(value, index, depth + 1));
  }

  private items(list: unknown[], index: number, depth: number): Tree[] {
    const parts = this.parts.get(list) ?? [];
    return list.map((value, place) => {
      const end = parts[place]?.end ?? index;
      const start = isCollection(value) ? (this.parts.get(value)?.[0]?.end ?? end) : end;
      return this.convert("", { value, end }, start, depth);
    });
  }

  private entries(map: object, index: number, depth: number): Tree[] {
    const parts = this.parts.get(map) ?? [];
    const places = new Map<unknown, number>();
    for (let place = 0; place < parts.length; place += 2) places.set(parts[place]?.value, place);

    return Object.entries(map).flatMap(([key, value]: [string, unknown]) => {
      const place = places.get(key) ?? parts.length;
      const start = parts[place]?.end ?? index;
      const end = parts[place + 1]?.end ?? start;
      const tree = this.convert(key, { value, end }, start, depth);
      return key === "<<" ? tree.children : [tree];
    });
  }

  /** A block scalar has a line for each line. A quoted one begins a line at each `\n`. */
  private textLines(start: number, end: number): number[] {
    const { texts, numbers } = this.lines;
    if (BLOCK_HEADER.test(texts[start]?.trimEnd() ?? "")) return numbers.slice(start + 1, end + 1);

    const starts = numbers.slice(start, start + 1);
    for (const [offset, text] of texts.slice(start, end + 1).entries()) {
      for (const rest of text.split("\\n").slice(1)) {
        const wrapsHere = rest.replaceAll("\\", "").trim() === "";
        starts.push(numbers[start + offset + (wrapsHere ? 1 : 0)] ?? numbers.at(-1) ?? 0);
      }
    }
    return starts;
  }
}
