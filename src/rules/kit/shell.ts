import type { NodeOperation } from "../../model/platform/operation.ts";

const NEEDS_NO_QUOTES = /^[\w@%+=:,./-]+$/;
const PLAIN_NAME = /^\w[\w.:@+-]*$/;

/** Stands where a name was refused. A command that holds it is left out of the report. */
export const REFUSED_NAME = "REFUSED_NAME";

type Value = string | number | readonly string[];

/** Whether no program can take it for an option, a list, a path or a statement. */
export function isPlainName(name: string): boolean {
  return PLAIN_NAME.test(name);
}

/** For a name that the program parses further, where quotes are no protection. */
export function plainName(name: string): string {
  return isPlainName(name) ? name : REFUSED_NAME;
}

function quote(value: string | number): string {
  const text = String(value).replace(/\p{Cc}/gu, " ");
  if (/\p{Bidi_Control}/u.test(text)) return REFUSED_NAME;
  return NEEDS_NO_QUOTES.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/**
 * Builds a command in which each interpolated value stays one word, whatever a bundle put in it.
 * A list gives one word for each item, and may hold options. A single value never becomes an
 * option. Never put a value inside quotes of your own: build the whole argument as a string, and
 * interpolate that.
 */
export function sh(parts: TemplateStringsArray, ...values: readonly Value[]): string {
  const words = values.map((value, index) => {
    if (typeof value === "object") return value.map(quote).join(" ");
    const startsWord = /(^|\s)$/.test(parts[index] ?? "");
    return startsWord && String(value).startsWith("-") ? REFUSED_NAME : quote(value);
  });
  return parts.map((part, index) => part + (words[index] ?? "")).join("");
}

/** Like `sh`, for one program on a node, whose effect is then tried. Each value is whole words. */
export function run(parts: TemplateStringsArray, ...values: readonly Value[]): NodeOperation {
  if (/\S\0|\0\S/.test(parts.join("\0")))
    throw new Error("A value of run`…` must stand between spaces");
  const given = values.map((value) => {
    if (typeof value === "object") return value;
    return String(value).startsWith("-") ? REFUSED_NAME : String(value);
  });
  const words = parts.map((part, index) => [part.match(/\S+/g) ?? [], given[index] ?? []]);
  return { type: "run", argv: words.flat(2) };
}
