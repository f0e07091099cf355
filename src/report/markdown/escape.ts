import { printable, printableLines } from "../printable.ts";

// A backslash does not stop GitHub from linking a mention, an issue number or a URL, but a code
// span does. So every word that could mean something to Markdown becomes code.

const WORD_OR_SPAN = /\(?`[^`]+`[.,;:)]*(?= |$)|[^ ]+/g;
const SPECIAL = /[\\`*_[\]<>&|~#@${}^]/;
const LINKABLE = /\/\/|\.\p{L}{2}|www\.|gh-\d|:[^:]*:/iu;
const CLOSING_PUNCTUATION = new Set(".,;:)");
const BLOCK_START = /^(?:\d{1,9}[.)](?: |$)|[-+=])/;

/** Text that renders as itself, on one line. */
export function prose(text: string): string {
  const safe = printable(text).trim().replace(WORD_OR_SPAN, protect);
  return BLOCK_START.test(safe) ? safe.replace(/[-+=.)]/, "\\$&") : safe;
}

function protect(word: string): string {
  const start = word.startsWith("(") ? 1 : 0;
  let end = word.length;
  while (end > start && CLOSING_PUNCTUATION.has(word.charAt(end - 1))) end--;

  const core = word.slice(start, end);
  if (!SPECIAL.test(core) && !LINKABLE.test(core)) return word;

  const isSpan = core.length > 2 && core.startsWith("`") && core.endsWith("`");
  return word.slice(0, start) + code(isSpan ? core.slice(1, -1) : core) + word.slice(end);
}

export function code(text: string): string {
  const content = printable(text).trim() || " ";
  const ticks = "`".repeat(longestTickRun(content) + 1);
  const padding = ticks.length > 1 ? " " : "";
  return `${ticks}${padding}${content}${padding}${ticks}`;
}

/** A block whose fence is longer than any that its text could close it with. */
export function fenced(text: string, language = "text"): string {
  const fence = "`".repeat(Math.max(longestTickRun(text) + 1, 3));
  return [fence + language, ...printableLines(text), fence].join("\n");
}

function longestTickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
